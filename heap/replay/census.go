package replay

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/vm"
)

// Census is a count of objects and of the bytes that they take.
type Census struct{ Objects, Bytes int64 }

// Live walks m's heap from its roots, with the world stopped, and counts what
// is strongly reachable. An object from a text trace counts with the size that
// the trace gave it. It may collect.
func Live(m *heap.Mutator) (c Census) {
	v := access.Mutator(m)
	h := v.Heap()
	v.Inspect(func() error {
		walk(h, func(a alloc.Address) {
			c.Objects++
			if h.Graph.Header(a).Type() == tracedType().ID {
				c.Bytes += int64(*h.Graph.Word(h.Graph.RawSpan(a).Start))
			} else {
				c.Bytes += h.Graph.Size(a).Bytes()
			}
		})
		return nil
	})
	return c
}

// walk visits each strongly reachable object once. The world is stopped.
func walk(h *vm.Heap, visit func(alloc.Address)) {
	// One bit for each word, in pages that exist only where objects do.
	const pageBits = 1 << 15
	seen := make([]*[pageBits / 64]uint64, h.Memory.Span().End/pageBits+1)
	var work []alloc.Address
	reach := func(s *object.Slot) bool {
		if a := s.Address(); s.IsObject() {
			if seen[a/pageBits] == nil {
				seen[a/pageBits] = new([pageBits / 64]uint64)
			}
			if cell, bit := &seen[a/pageBits][a%pageBits/64], uint64(1)<<(a%64); *cell&bit == 0 {
				*cell |= bit
				work = append(work, a)
			}
		}
		return true
	}
	for set := range h.RootSets(collector.Everything) {
		set.Each(reach)
	}
	for len(work) > 0 {
		a := work[len(work)-1]
		work = work[:len(work)-1]
		visit(a)
		for i := range strongSlots(h.Graph.Header(a)) {
			reach(h.Graph.Slot(a, i))
		}
	}
}

// strongSlots returns how many of an object's first slots keep objects alive.
func strongSlots(h object.Header) int {
	switch h.Kind() {
	case object.WeakSlots:
		return 0
	case object.Owned:
		return h.AllSlots()
	}
	return h.Slots()
}
