package vm

import (
	"sync/atomic"

	"github.com/gckit-go/gckit/collector"
)

// OutsideMemory is the cause of the collections that Reserve starts.
const OutsideMemory collector.Cause = "Outside Memory"

// leastGrowth is how far an account grows, at least, before that alone causes
// a collection.
const leastGrowth = 64 << 20

// Account limits memory that a heap's program uses outside the heap.
type Account struct {
	Area  Area
	Limit int64
	used  atomic.Int64
	// low is about the least that has been used since Reserve last collected.
	low atomic.Int64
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
		panic(&Failure{a.refusal(n)})
	}
}

func (a *Account) refusal(n int64) error {
	return &OutOfMemoryError{
		Area: a.Area, Requested: n, Used: a.Used(), Limit: a.Limit,
		Advice: "release some, or raise the heap's limit on " + string(a.Area),
	}
}

// ChargeOrCollect is Charge for bytes that are refunded when objects die. It
// collects before it fails, and always counts as a call that may collect.
func (a *Account) ChargeOrCollect(m *Mutator, n int64, cause collector.Cause) {
	m.Safepoint()
	for _, lastResort := range []bool{false, true} {
		if n > a.Limit {
			break
		}
		if a.chargeOrAwait(m, n) {
			return
		}
		m.Collect(collector.Request{Cause: cause, Full: true, LastResort: lastResort})
	}
	if n > a.Limit || !a.chargeOrAwait(m, n) && !a.TryCharge(n) {
		m.runOut(a.refusal(n))
	}
}

// chargeOrAwait is TryCharge that waits for the refunds of callbacks.
func (a *Account) chargeOrAwait(m *Mutator, n int64) bool {
	h := m.thread.heap
	return a.TryCharge(n) ||
		m.awaitBacklog(&h.cleanups) && a.TryCharge(n) ||
		m.awaitBacklog(&h.finalizers) && a.TryCharge(n)
}

// Reserve is ChargeOrCollect that also collects well below a high limit: once
// the account has doubled, and has grown by enough to pay for tracing the heap.
func (a *Account) Reserve(m *Mutator, n int64) {
	h, used := m.Heap(), a.Used()
	if h.Config.HotSpotRules && a == &h.BufferBytes {
		a.reserveDirect(m, n)
		return
	}
	if used < a.low.Load() {
		a.low.Store(used)
	}
	// No pause can change h.last while m is running.
	if low := a.low.Load(); used-low > leastGrowth && used-low > max(low, h.Config.Min.Bytes(), h.last.Used()) {
		a.low.Store(used) // so that other mutators do not collect too
		m.Collect(collector.Request{Cause: OutsideMemory, Full: true})
		m.awaitBacklog(&h.cleanups)
	}
	a.ChargeOrCollect(m, n, OutsideMemory)
}

// Refund takes n bytes off.
func (a *Account) Refund(n int64) { a.used.Add(-n) }
