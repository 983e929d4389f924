package replay

// A text trace's objects die the moment that they become unreachable, whichever
// heap is playing it and whenever that collects. The model in this file finds
// that moment, cycles included, by keeping a spanning forest of the graph.
//
// Each node is pinned, or has a parent edge from a node of lower rank. One that
// loses both is adopted by another node with an edge to it, and the ranks show
// at once that this makes no cycle. Failing that its subtree comes loose, and
// the part of it that no edge from outside can catch is dead. The literature
// calls this arborescent garbage collection.

type node struct {
	name   uint64 // in the trace
	number number
	slots  uint32

	pins           int
	parent         *edge
	rank           int64
	in, out        *edge
	loose, newborn bool
}

// edge is a slot that is not null. It is in a list at each of its ends.
type edge struct {
	from, to                         *node
	slot                             uint32
	prevIn, nextIn, prevOut, nextOut *edge
}

type slotOf struct {
	node *node
	slot uint32
}

type forest struct {
	edges map[slotOf]*edge
	died  func(*node)
	loose []*node
}

// climbLimit is how many ancestors' ranks are lowered to make an adoption possible.
const climbLimit = 64

func (f *forest) unpin(n *node) {
	if n.pins--; n.pins == 0 && n.parent == nil {
		f.orphan(n)
	}
}

// set makes a slot point to a node, or to nil.
func (f *forest) set(from *node, slot uint32, to *node) {
	old := f.edges[slotOf{from, slot}]
	if old != nil {
		f.remove(old)
	}
	if to != nil {
		e := &edge{from: from, to: to, slot: slot, nextIn: to.in, nextOut: from.out}
		if e.nextIn != nil {
			e.nextIn.prevIn = e
		}
		if e.nextOut != nil {
			e.nextOut.prevOut = e
		}
		to.in, from.out, f.edges[slotOf{from, slot}] = e, e, e
	}
	if old != nil && old.to.parent == old {
		if old.to.parent = nil; old.to.pins == 0 {
			f.orphan(old.to)
		}
	}
}

func (f *forest) remove(e *edge) {
	delete(f.edges, slotOf{e.from, e.slot})
	if e.prevIn == nil {
		e.to.in = e.nextIn
	} else {
		e.prevIn.nextIn = e.nextIn
	}
	if e.nextIn != nil {
		e.nextIn.prevIn = e.prevIn
	}
	if e.prevOut == nil {
		e.from.out = e.nextOut
	} else {
		e.prevOut.nextOut = e.nextOut
	}
	if e.nextOut != nil {
		e.nextOut.prevOut = e.prevOut
	}
}

// orphan settles a node that has neither a pin nor a parent.
func (f *forest) orphan(n *node) {
	for e := n.in; e != nil; e = e.nextIn {
		if rankBelow(e.from, n) {
			n.parent = e
			return
		}
	}
	f.loosen(n)
	for _, n := range f.loose {
		for e := n.in; e != nil && n.loose; e = e.nextIn {
			if !e.from.loose {
				catch(e)
			}
		}
	}
	for _, n := range f.loose {
		if n.loose {
			for n.out != nil {
				f.remove(n.out)
			}
			f.died(n)
		}
	}
	clear(f.loose)
}

// rankBelow lowers the ranks of n and its ancestors until n's is below that of
// the orphan. It reports false if n descends from the orphan, or is too deep.
func rankBelow(n, orphan *node) bool {
	top, steps := n, int64(1)
	for ; top.rank > orphan.rank-steps && top.pins == 0; top, steps = top.parent.from, steps+1 {
		if top == orphan || steps == climbLimit {
			return false
		}
	}
	for rank := orphan.rank - 1; n.rank > rank; n, rank = n.parent.from, rank-1 {
		if n.rank = rank; n == top {
			n.parent = nil // it is pinned
			break
		}
	}
	return true
}

// loosen lists n and those of its descendants that find no other parent.
func (f *forest) loosen(n *node) {
	n.loose, f.loose = true, append(f.loose[:0], n)
	for i := 0; i < len(f.loose); i++ {
		for e := f.loose[i].out; e != nil; e = e.nextOut {
			child := e.to
			if child.parent != e {
				continue
			}
			if child.parent = nil; child.pins > 0 {
				continue
			}
			child.parent = child.in
			for child.parent != nil && (child.parent.from.loose || child.parent.from.rank >= child.rank) {
				child.parent = child.parent.nextIn
			}
			if child.parent == nil {
				child.loose, f.loose = true, append(f.loose, child)
			}
		}
	}
}

// catch hangs a loose node from an edge, and the loose nodes behind it from that.
func catch(first *edge) {
	for queue := []*edge{first}; len(queue) > 0; queue = queue[1:] {
		n := queue[0].to
		if !n.loose {
			continue
		}
		n.loose, n.parent, n.rank = false, queue[0], queue[0].from.rank+1
		for e := n.out; e != nil; e = e.nextOut {
			if e.to.loose {
				queue = append(queue, e)
			}
		}
	}
}
