package generational

import (
	"fmt"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
)

// sizes is how a heap of some size is divided.
type sizes struct{ old, eden, survivor alloc.Words }

func (s settings) divide(heap alloc.Words) sizes {
	young := heap / alloc.Words(s.newRatio+1)
	if s.youngBytes > 0 {
		young = min(alloc.WordsFor(s.youngBytes), heap)
	}
	// HotSpot rounds to 64 KiB, which is too coarse for the heaps that it refuses.
	unit := 16 * alloc.Page
	if heap < 32*unit {
		unit = alloc.Page
	}
	young = max(young.Floor(unit), 3*unit)
	survivor := max((young / alloc.Words(s.survivorRatio+2)).Floor(unit), unit)
	return sizes{heap - min(young, heap), young - 2*survivor, survivor}
}

// layOut gives each space room for its largest size, old lowest so that a full
// collection slides objects into it.
func (g *generational) layOut(memory *alloc.Memory) error {
	largest, first := g.divide(g.config.Max), g.divide(g.config.Min)
	if largest.old == 0 {
		return fmt.Errorf("generational.YoungSize(%d) leaves no old generation in a heap of %d bytes: make it smaller",
			g.youngBytes, g.config.Max.Bytes())
	}
	rest := memory.Span()
	carve := func(extent, capacity alloc.Words) *alloc.Bump {
		var span alloc.Span
		span, rest = rest.Cut(extent)
		return alloc.NewBump(memory, span, capacity)
	}
	g.old = carve(largest.old, first.old)
	g.young = rest
	g.eden = carve(largest.eden, first.eden)
	g.from = carve(largest.survivor, first.survivor)
	g.to = carve(largest.survivor, first.survivor)
	return nil
}

// resize follows a full collection. The generations keep their ratio.
func (g *generational) resize(r collector.Request) {
	var current, live alloc.Words
	for _, space := range []*alloc.Bump{g.old, g.eden, g.from, g.to} {
		current += space.Capacity()
		live += space.Used()
	}
	next := g.divide(g.config.Capacity(r, current, live))
	g.old.Resize(max(next.old, 2*g.old.Used()))
	g.eden.Resize(next.eden)
	g.from.Resize(next.survivor)
	g.to.Resize(next.survivor)
}
