package trace

import (
	"slices"
	"sync/atomic"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// markNear marks from the near stack until it is empty or the budget is spent,
// and returns what is left of the budget.
//
// An object is marked when it is popped, not when it is pushed, because all
// its words are marked and its size is in its header.
func (w *worker) markNear(budget int) int {
	g, marks, bounds := w.graph, w.plan.Marks, w.pages.bounds
	flags := object.Header(w.plan.MarkFlags)
	near := w.near
	for ; len(near) > 0 && budget > 0; budget-- {
		a := alloc.Address(near[len(near)-1])
		near = near[:len(near)-1]
		cell, offset := &marks[a/alloc.BitmapCell], a%alloc.BitmapCell
		old := atomic.LoadUint64(cell)
		if old>>offset&1 != 0 || !w.pages.uniform && w.pages.table[page(a)] != mark {
			continue
		}
		h := g.Header(a)
		size, n := h.PlainSize(), h.Slots()
		if h.Plain() && n <= inlineSlots && alloc.Words(offset)+size < alloc.BitmapCell &&
			setCell(cell, old, (1<<(size%alloc.BitmapCell)-1)<<offset, w.shared) {
			w.result.Marked += size
			if h&flags != flags {
				w.flag(a, h, size)
			}
		} else if n = w.markAny(a, h); n == 0 {
			continue
		}
		for e := object.EdgeAt(a, 0); n > 0; e, n = e+1, n-1 {
			child := g.Peek(e).Address()
			if !bounds.Contains(child) {
				continue
			}
			if isNear(child, a) {
				near = append(near, item(child))
				continue
			}
			// Whether it is marked is unpredictable, so push without branching.
			far := slices.Grow(w.far, 1)
			top := len(far)
			far[:top+1][top] = item(child)
			unmarked := ^atomic.LoadUint64(&marks[child/alloc.BitmapCell]) >> (child % alloc.BitmapCell) & 1
			w.far = far[:top+int(unmarked)]
		}
	}
	w.near = near
	if budget == 0 && len(near) > 0 {
		w.landmarks = append(w.landmarks, alloc.Address(near[len(near)-1]))
	}
	return budget
}

// setCell sets bits in a cell that held old, unless another worker changed it.
func setCell(cell *uint64, old, bits uint64, shared bool) bool {
	if shared {
		return atomic.CompareAndSwapUint64(cell, old, old|bits)
	}
	*cell = old | bits
	return true
}

// markAny marks an object of any shape and returns how many of its slots to
// scan now, which is none if it was marked already.
func (w *worker) markAny(a alloc.Address, h object.Header) int {
	size := w.graph.SizeWith(a, h)
	if !w.claim(alloc.Span{Start: a, End: a.Add(size)}) {
		return 0
	}
	w.result.Marked += size
	if h&object.Awaited != 0 {
		h = w.wake(a, h)
		w.graph.SetHeader(a, h)
	}
	if flags := object.Header(w.plan.MarkFlags); h&flags != flags {
		w.flag(a, h, size)
	}
	return w.strongSlots(a, h, false)
}

// claim marks an object's words, and reports whether this worker was first.
func (w *worker) claim(words alloc.Span) bool {
	first, rest := words.Cut(alloc.Words(alloc.BitmapCell - words.Start%alloc.BitmapCell))
	cell := &w.plan.Marks[first.Start/alloc.BitmapCell]
	bits := ^uint64(0) >> (-first.Size() % alloc.BitmapCell) << (first.Start % alloc.BitmapCell)
	for {
		old := atomic.LoadUint64(cell)
		if old&bits != 0 {
			return false
		}
		if setCell(cell, old, bits, w.shared) {
			break
		}
	}
	if rest.Size() > 0 {
		w.setMarks(rest)
	}
	return true
}

func (w *worker) setMarks(words alloc.Span) {
	if w.shared {
		w.plan.Marks.SetAtomic(words)
	} else {
		w.plan.Marks.Set(words)
	}
}

// flag sets the plan's MarkFlags on an object that this worker has marked.
func (w *worker) flag(a alloc.Address, h object.Header, size alloc.Words) {
	w.result.Flagged += size
	if w.plan.Concurrent {
		w.graph.SetFlags(a, w.plan.MarkFlags)
	} else {
		w.graph.SetHeader(a, h.With(w.plan.MarkFlags))
	}
}
