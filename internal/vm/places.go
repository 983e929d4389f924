package vm

import (
	"strings"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
)

// Places tells in which space an object lies. It is good while the heap's lock is held.
type Places struct {
	heap   *Heap
	Spaces []collector.Space
}

// Places returns the present spaces. The heap's lock is held.
func (h *Heap) Places() Places { return Places{h, h.Collector.Usage()} }

// WithPlaces runs fn with the heap's lock held. The caller counts as running.
func (h *Heap) WithPlaces(fn func(Places)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fn(h.Places())
}

// IsYoung reports whether the object at a is in a young generation.
func (p Places) IsYoung(a alloc.Address) bool {
	return p.heap.generational != nil && p.heap.generational.IsYoung(a)
}

// Of returns the space of the object at a. Among spaces that overlap, it goes
// by their names and the object's age.
func (p Places) Of(a alloc.Address) (name string) {
	for i := range p.Spaces {
		if s := &p.Spaces[i]; s.Extent.Contains(a) && (name == "" || strings.HasPrefix(s.Name, p.generation(a))) {
			name = s.Name
		}
	}
	return name
}

func (p Places) generation(a alloc.Address) string {
	switch region := p.heap.RegionBytes(); {
	case region > 0 && p.heap.Graph.Size(a).Bytes() > region/2:
		return "humongous"
	case !p.IsYoung(a):
		return "old"
	case p.heap.Graph.Header(a).Age() == 0:
		return "eden"
	}
	return "survivor"
}

// RegionBytes returns the size of the collector's regions, or 0 if it has none.
func (h *Heap) RegionBytes() int64 {
	if c, ok := h.Collector.(interface{ RegionBytes() int64 }); ok {
		return c.RegionBytes()
	}
	return 0
}

// Spaces returns the present spaces or, once the heap has closed, the last ones.
func (h *Heap) Spaces() []collector.Space {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed != nil {
		return h.finalSpaces
	}
	return h.Collector.Usage()
}
