package vm

import (
	"sync/atomic"

	"github.com/gckit-go/gckit/collector"
)

// Account limits memory that a heap's program uses outside the heap.
type Account struct {
	Area  Area
	Limit int64
	used  atomic.Int64
}

// Used returns the bytes charged.
func (a *Account) Used() int64 { return a.used.Load() }

// TryCharge adds n bytes, unless that would pass the limit.
func (a *Account) TryCharge(n int64) bool {
	for {
		used := a.used.Load()
		if n > a.Limit-used {
			return false
		}
		if a.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

// Charge adds n bytes, or fails as out of memory. It never collects.
func (a *Account) Charge(n int64) {
	if !a.TryCharge(n) {
		panic(&Failure{&OutOfMemoryError{
			Area: a.Area, Requested: n, Used: a.Used(), Limit: a.Limit,
			Advice: "release some, or raise the heap's limit on " + string(a.Area),
		}})
	}
}

// ChargeOrCollect is Charge for bytes that are refunded when objects die. It
// collects before it fails, and always counts as a call that may collect.
func (a *Account) ChargeOrCollect(m *Mutator, n int64, cause collector.Cause) {
	m.Safepoint()
	for _, lastResort := range []bool{false, true} {
		if a.TryCharge(n) {
			return
		}
		if n <= a.Limit {
			m.Collect(collector.Request{Cause: cause, Full: true, LastResort: lastResort})
		}
	}
	a.Charge(n)
}

// Refund takes n bytes off.
func (a *Account) Refund(n int64) { a.used.Add(-n) }
