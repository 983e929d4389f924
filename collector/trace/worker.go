package trace

import (
	"sync/atomic"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

const (
	// quantum is how many objects a worker traces before it looks up.
	quantum = 512
	// batch is how many headers are loaded together.
	batch = 32
	// nearby is the distance, in words, within which an edge is followed at once.
	nearby = 128
	// inlineSlots is the most slots that are scanned with their object. More
	// become a range, which is scanned rangeStep at a time and can be shared.
	inlineSlots = 32
	rangeStep   = 256
)

// item is an entry on a stack: an object's address in a trace that only
// marks, and an edge in one that moves.
type item uint32

type slotRange struct {
	first object.Edge
	n     uint32
}

// worker is one goroutine's share of a trace.
type worker struct {
	*Tracer
	near, far []item
	ranges    []slotRange
	// shared says that another goroutine may be writing marks and headers.
	shared bool

	to, promote target
	result      Result
	found       found
	stayed      []alloc.Address
	landmarks   []alloc.Address
	touched     object.Header // keeps the loads of a batch from being optimised away

	_ [64]byte // keeps workers off each other's cache lines
}

func (w *worker) reset() {
	w.near, w.far, w.ranges = w.near[:0], w.far[:0], w.ranges[:0]
	w.stayed, w.landmarks = w.stayed[:0], w.landmarks[:0]
	w.found.reset()
	w.result = Result{Edges: w.result.Edges[:0]}
	w.to, w.promote = newTarget(w.plan.To, false), newTarget(w.plan.Promote, true)
	w.shared = w.plan.Concurrent
}

func (w *worker) finish() {
	w.to.retire()
	w.promote.retire()
	for _, a := range w.stayed {
		w.graph.SetHeader(a, w.graph.Header(a)&^object.Staying)
	}
}

// work traces about budget objects, and reports whether there is more to do.
func (w *worker) work(budget int) bool {
	for budget > 0 {
		if len(w.near) == 0 {
			if !w.refill() {
				return false
			}
			budget--
		}
		if w.moving {
			budget = w.followNear(budget)
		} else {
			budget = w.markNear(budget)
		}
	}
	return true
}

// refill moves a batch to the near stack, and reports false if nothing is left.
func (w *worker) refill() bool {
	if len(w.far) == 0 && len(w.ranges) == 0 {
		return false
	}
	for scanned := uint32(0); len(w.far) < batch && len(w.ranges) > 0 && scanned < rangeStep; {
		r := &w.ranges[len(w.ranges)-1]
		first, n := r.first, min(r.n, rangeStep)
		if r.first, r.n = first+object.Edge(n), r.n-n; r.n == 0 {
			w.ranges = w.ranges[:len(w.ranges)-1]
		}
		w.scanFar(first, n)
		scanned += n
	}
	rest := max(len(w.far)-batch, 0)
	items := w.far[rest:]
	w.far, w.near = w.far[:rest], append(w.near, items...)

	g, bounds, touched := w.graph, w.pages.bounds, w.touched
	for _, it := range items {
		a := alloc.Address(it)
		if w.moving {
			// Another worker may have updated the slot, but only to another address.
			a = g.Peek(object.Edge(it)).Address()
		}
		if bounds.Contains(a) {
			touched ^= g.Header(a)
		}
	}
	w.touched = touched
	return true
}

// scanFar puts the edges of a range on the far stack, the first on top.
func (w *worker) scanFar(first object.Edge, n uint32) {
	for e := first + object.Edge(n); e > first; {
		e--
		a := w.graph.Peek(e).Address()
		act := w.pages.at(a)
		switch {
		case act == skip:
		case w.moving:
			w.far = append(w.far, item(e))
		case !w.marked(a):
			w.far = append(w.far, item(a))
		}
	}
}

func (w *worker) marked(a alloc.Address) bool {
	return atomic.LoadUint64(&w.plan.Marks[a/alloc.BitmapCell])>>(a%alloc.BitmapCell)&1 != 0
}

// strongSlots returns how many slots of a newly reached object, now at a, are
// to be scanned with it. It deals with what is special about the object:
// references are discovered, and long arrays are left as ranges.
func (w *worker) strongSlots(a alloc.Address, h object.Header, promoted bool) int {
	n := h.Slots()
	if kind := h.Kind(); kind != object.Ordinary && !w.discover(a, h, kind, promoted) {
		n = h.AllSlots()
	}
	if n > inlineSlots {
		w.ranges = append(w.ranges, slotRange{object.EdgeAt(a, 0), uint32(n)})
		return 0
	}
	return n
}

// discover sets a reference aside, or reports false if it is to act as a
// strong one. As in HotSpot, a reference that is being promoted does.
func (w *worker) discover(a alloc.Address, h object.Header, kind object.Kind, promoted bool) bool {
	if kind == object.Owned || promoted {
		return false
	}
	referent := w.graph.Peek(object.EdgeAt(a, h.Hidden())).Address()
	if act := w.pages.at(referent); act&(mark|evacuate) == 0 || act == mark && w.marked(referent) {
		return false
	}
	if kind == object.Soft && atomic.LoadInt64(w.graph.LastUse(a)) >= w.softCutoff {
		return false
	}
	w.found.add(a, kind)
	return true
}

// wake tells the ephemerons that wait for the object that was at a.
func (w *worker) wake(a alloc.Address, h object.Header) object.Header {
	w.references.Reached(a)
	return h &^ object.Awaited
}

func isNear(a, b alloc.Address) bool { return a-b+nearby < 2*nearby }
