package replay

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/vm"
	"github.com/gckit-go/gckit/internal/walk"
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
		reachable(h, strongSlots, func(a alloc.Address) {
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

// reachable visits each object that the roots lead to through the first slots of
// objects, once. The world is stopped.
func reachable(h *vm.Heap, slots func(object.Header) int, visit func(alloc.Address)) {
	seen := walk.NewSet(h.Memory.Span().End)
	var work []alloc.Address
	reach := func(s *object.Slot) bool {
		if s.IsObject() && seen.Add(s.Address()) {
			work = append(work, s.Address())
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
		for i := range slots(h.Graph.Header(a)) {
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
