// Package walk finds the live objects of a stopped heap, for the tools that
// count, copy or dump them.
//
// Memory cannot be parsed from end to end, so the walk starts at the roots. It
// finds what a full collection with memory to spare would keep: what is
// strongly or softly reachable, and the values of ephemerons whose keys are. It
// writes nothing to the heap, so it may fall in the middle of a concurrent cycle.
package walk

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/internal/vm"
)

// View is a stopped heap and its live objects. Only Live outlasts the pause.
type View struct {
	object.Graph
	Heap    *vm.Heap
	Live    *Set
	Threads []Thread
}

// New walks h, which is stopped.
func New(h *vm.Heap) *View {
	v := &View{Graph: h.Graph, Heap: h, Live: NewSet(h.Memory.Span().End), Threads: Threads(h)}
	w := walker{View: v, waiting: map[alloc.Address][]object.Slot{}}
	for root := range v.Roots() {
		w.reach(object.Slot(root.Object))
		w.drain()
	}
	return v
}

type walker struct {
	*View
	pending []alloc.Address
	waiting map[alloc.Address][]object.Slot // ephemerons' values, by unreached key
}

func (w *walker) reach(s object.Slot) {
	if s.IsObject() && w.Live.Add(s.Address()) {
		w.pending = append(w.pending, s.Address())
	}
}

func (w *walker) drain() {
	for len(w.pending) > 0 {
		a := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if len(w.waiting) > 0 {
			for _, value := range w.waiting[a] {
				w.reach(value)
			}
			delete(w.waiting, a)
		}
		w.scan(a)
	}
}

func (w *walker) scan(a alloc.Address) {
	h := w.Header(a)
	kind := h.Kind()
	if kind == object.WeakSlots {
		return
	}
	for _, s := range w.Slots(a)[:h.Slots()] {
		w.reach(s)
	}
	switch kind {
	case object.Owned, object.Soft:
		w.reach(*w.Hidden(a))
	case object.Ephemeron:
		if key := *w.Hidden(a); w.Visible(key) == key {
			w.reach(*w.Extra(a))
		} else {
			w.waiting[key.Address()] = append(w.waiting[key.Address()], *w.Extra(a))
		}
	}
}

// Visible returns s, or Nil if it is an object that a collection would free.
func (v *View) Visible(s object.Slot) object.Slot {
	if s.IsObject() && !v.Live.Has(s.Address()) {
		return object.Nil
	}
	return s
}

// TypeOf returns the type of the object at a.
func (v *View) TypeOf(a alloc.Address) *vm.Type { return vm.TypeOf(v.Graph, a) }
