package refcount

import (
	"slices"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/collector/trace"
)

// stuck is the count that is never changed again. A count lies in its header's
// age, which the object's slots bring into the cache anyway.
const stuck = object.MaxAge

// counts keeps the reference counts. An object is marked exactly while it is
// counted, and its slots count toward others' for just as long:
//
//	                 first increment
//	new or dead  ----------------------->  counted
//	(unmarked)   <-----------------------  (marked)
//	                  last decrement
//
// The dead stay intact until the pause ends, so a finalizer can bring them back.
type counts struct {
	host  collector.Host
	graph object.Graph
	marks alloc.Bitmap
	live  alloc.Words
	born  alloc.Words // newly counted in this pause

	roots   []object.Slot   // what the roots held at the last pause
	pending []object.Slot   // increments, or decrements, that are still to be made
	weak    []alloc.Address // counted objects with slots that do not count

	references trace.References
}

// countedSlots returns how many of an object's slots, from the first, count.
func countedSlots(h object.Header) int {
	switch h.Kind() {
	case object.WeakSlots:
		return 0
	case object.Weak, object.Phantom:
		return h.Slots()
	}
	return h.AllSlots()
}

// update applies the logs, frees what is left without references, and returns the
// words of the new objects that survived.
func (c *counts) update(logs []log) alloc.Words {
	// Increments come first, so that no count touches zero on its way.
	c.born = 0
	formerRoots := slices.Clone(c.roots)
	c.countRoots()
	for _, l := range logs {
		for _, slots := range l.written {
			c.increment(c.graph.Range(slots.first, int(slots.n)))
		}
	}
	c.decrement(formerRoots)
	for _, l := range logs {
		for piece := range slices.Chunk(l.overwritten, 256) {
			c.decrement(piece)
		}
	}

	c.weak = slices.DeleteFunc(c.weak, func(a alloc.Address) bool {
		return !c.marks.Has(a) || c.graph.Header(a).Kind() != object.WeakSlots && *c.graph.Hidden(a) == object.Nil
	})
	c.discover(c.weak)
	c.references.Process(c.host, collector.Everything, reachability{c})
	return c.born
}

// recount counts everything that the roots lead to, all of which lies in filled.
func (c *counts) recount(filled alloc.Span) {
	c.marks.Clear(filled)
	c.live, c.weak = 0, c.weak[:0]
	c.countRoots()
}

func (c *counts) countRoots() {
	c.roots = c.roots[:0]
	for root := range c.host.Roots(collector.Everything) {
		c.roots = append(c.roots, *root)
	}
	c.increment(c.roots)
}

func (c *counts) increment(slots []object.Slot) {
	for c.push(slots); len(c.pending) > 0; {
		a, h := c.pop()
		if c.marks.Has(a) {
			c.graph.SetHeader(a, h.Older())
			continue
		}
		size := c.graph.SizeWith(a, h)
		c.marks.Set(alloc.Span{Start: a, End: a.Add(size)})
		c.live, c.born = c.live+size, c.born+size
		n := countedSlots(h)
		if n > 0 {
			h = h.With(unlogged)
		}
		if n < h.AllSlots() {
			c.weak = append(c.weak, a)
		}
		c.graph.SetHeader(a, h.WithAge(1))
		c.push(c.graph.Range(object.EdgeAt(a, 0), n))
	}
}

func (c *counts) decrement(slots []object.Slot) {
	for c.push(slots); len(c.pending) > 0; {
		switch a, h := c.pop(); h.Age() {
		case stuck:
		case 1:
			size := c.graph.SizeWith(a, h)
			c.marks.Clear(alloc.Span{Start: a, End: a.Add(size)})
			c.live -= size
			c.push(c.graph.Range(object.EdgeAt(a, 0), countedSlots(h)))
		default:
			c.graph.SetHeader(a, h.WithAge(h.Age()-1))
		}
	}
}

func (c *counts) push(slots []object.Slot) {
	for _, s := range slots {
		if s.IsObject() {
			c.pending = append(c.pending, s)
		}
	}
}

func (c *counts) pop() (alloc.Address, object.Header) {
	a := c.pending[len(c.pending)-1].Address()
	c.pending = c.pending[:len(c.pending)-1]
	return a, c.graph.Header(a)
}

func (c *counts) discover(weak []alloc.Address) {
	for _, a := range weak {
		c.references.Discover(a, c.graph.Header(a).Kind())
	}
}

// reachability is the counts as reference processing sees them.
type reachability struct{ *counts }

func (r reachability) Locate(a alloc.Address) alloc.Address {
	if r.marks.Has(a) {
		return a
	}
	return 0
}

// Visit is given only finalizers' roots, as no ephemeron is ever discovered.
func (r reachability) Visit(root *object.Slot) {
	known := len(r.weak)
	r.roots = append(r.roots, *root)
	r.increment(r.roots[len(r.roots)-1:])
	r.discover(r.weak[known:])
}

func (r reachability) Weaken(slots []object.Slot) {
	for i, s := range slots {
		if s.IsObject() && !r.marks.Has(s.Address()) {
			slots[i] = object.Nil
		}
	}
}

func (r reachability) Drain() {}
