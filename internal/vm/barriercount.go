package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// CountBarrierHits makes h, on which nothing has run yet, count the calls of
// its collector's write barrier. Read the count while no mutator is running.
func (h *Heap) CountBarrierHits() (read func() int64) {
	counted := &countedBarriers{Barriers: h.barriers}
	if h.barriers != nil {
		h.barriers = counted
	}
	return func() (total int64) {
		for _, b := range counted.made {
			total += b.hits
		}
		return total
	}
}

type countedBarriers struct {
	collector.Barriers
	made []*countedBarrier
}

func (c *countedBarriers) NewBarrier() collector.Barrier {
	b := &countedBarrier{inner: c.Barriers.NewBarrier()}
	c.made = append(c.made, b)
	if keepAlive, ok := b.inner.(collector.KeepAliveBarrier); ok {
		return struct {
			collector.Barrier
			collector.KeepAliveBarrier
		}{b, keepAlive}
	}
	return b
}

type countedBarrier struct {
	inner collector.Barrier
	hits  int64
}

func (b *countedBarrier) Write(a alloc.Address, i int, value object.Slot) {
	b.hits++
	b.inner.Write(a, i, value)
}

func (b *countedBarrier) WriteRange(a alloc.Address, i int, values []object.Slot) {
	b.hits++
	b.inner.WriteRange(a, i, values)
}
