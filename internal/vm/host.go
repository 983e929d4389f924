package vm

import (
	"iter"
	"math"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// host is the collector's view of a heap.
type host struct{ heap *Heap }

func (h host) Memory() *alloc.Memory    { return h.heap.Memory }
func (h host) Config() collector.Config { return h.heap.Config.Config }
func (h host) UseLanes()                { h.heap.laneMask = alloc.Lanes - 1 }

func (h host) SetBarrierMask(mask object.Flags) {
	if h.heap.barriers == nil && mask != 0 {
		panic("collector: SetBarrierMask was called by a collector that does not implement Barriers")
	}
	h.heap.mask = mask
}

func (h host) Roots(scope collector.Scope) iter.Seq[*object.Slot] {
	return func(yield func(*object.Slot) bool) {
		for set := range h.heap.RootSets(scope) {
			if !set.Each(yield) {
				return
			}
		}
	}
}

// SoftCutoff applies HotSpot's rule: the more is free, the longer a soft
// reference may lie unused.
func (h host) SoftCutoff() int64 {
	const mib = 1 << 20
	if h.heap.clearingSoft {
		return math.MaxInt64
	}
	config := &h.heap.Config
	// HotSpot counts whole MiB, which would leave a small heap no allowance.
	unit := min(mib, config.Max.Bytes()/16)
	used := h.heap.last.Used()
	if config.HotSpotRules {
		used = h.heap.usedAfterOld
	}
	free := (config.Max.Bytes() - used) / unit * unit
	return h.heap.SoftClock() - int64(float64(free)/mib*float64(config.SoftPerMiB.Milliseconds()))
}

func (h host) Enqueue(a alloc.Address) {
	if q := h.heap.queues[QueueID(*h.heap.Graph.Extra(a))]; q != nil {
		q.add(a)
	}
}

func (h host) Finalize(scope collector.Scope, locate collector.Locator) []*object.Slot {
	var roots []*object.Slot
	for _, table := range h.heap.weakTables {
		roots = table.finalize(scope, locate, roots)
	}
	return roots
}

func (h host) UpdateWeak(scope collector.Scope, locate collector.Locator) {
	for _, table := range h.heap.weakTables {
		table.update(scope, locate)
	}
}
