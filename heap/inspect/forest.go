package inspect

import "slices"

// forest is the state of Lengauer and Tarjan's algorithm for dominators, in its
// simple form, which takes O(m log n). Vertices are numbered in depth-first order.
//
// An edge from an earlier vertex lowers its target's semidominator at once, so
// only the edges from later ones are stored. Trees and lists have none. On a
// large, tangled graph nearly all the time goes on cache misses, so the tables
// are laid out to make few, and to let those overlap.
type forest struct {
	vertices  []vertex
	shortcuts []shortcut
	// sources holds where the stored edges come from, those into the last vertex first.
	sources []index
	trail   []index
	ahead   [32]index
}

type vertex struct {
	semi, edges index
	// dominator chains the vertices of a bucket until it is known.
	dominator, bucket index
}

// shortcut leads to a vertex's parent at first, and higher as paths are
// compressed. Of the vertices passed over, best has the lowest semidominator.
type shortcut struct{ ancestor, best, bestSemi index }

type edge struct{ from, to index }

// successors returns a record for each node: room for its vertex, how many
// successors it has, and the positions of their records.
func (s *Snapshot) successors() (records []index, position func(index) index) {
	var softly []bool
	if s.hasSoft {
		softly = s.paths().softly
	}
	position = func(i index) index { return s.nodes[i].slots + 2*i }
	records = make([]index, position(index(s.Len()+1)))
	for i := range index(s.Len() + 1) {
		record, n := records[position(i):], index(0)
		for _, slot := range s.holding(i, softly) {
			if slot.IsObject() {
				record[2+n] = position(index(slot))
				n++
			}
		}
		record[1] = n
	}
	return records, position
}

// search numbers the vertices, and returns the node of each.
func (s *Snapshot) search() (*forest, []index) {
	n := s.Len() + 1
	f := &forest{vertices: make([]vertex, n), shortcuts: make([]shortcut, n)}
	records, position := s.successors()
	var stored []edge
	pending, count := []edge{{}}, index(0) // these lead to positions
	for len(pending) > 0 {
		e := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		record := records[e.to:]
		if w := record[0]; w != 0 {
			stored = push(stored, edge{e.from, w})
			continue
		}
		record[0], f.vertices[count].semi, f.shortcuts[count].ancestor = count, e.from, e.from
		for i := record[1]; i > 0; i-- {
			pending = push(pending, edge{count, record[1+i]})
		}
		count++
	}
	f.sort(stored)
	nodes := make([]index, n)
	for i := range index(n) {
		nodes[records[position(i)]] = i
	}
	return f, nodes
}

// push is append that doubles, since these lists can be very long.
func push(edges []edge, e edge) []edge {
	if len(edges) == cap(edges) {
		edges = slices.Grow(edges, len(edges))
	}
	return append(edges, e)
}

// sort takes in the edges that are not in the tree. It leaves each vertex's
// edges as the end of its part of sources.
func (f *forest) sort(edges []edge) {
	edges = slices.DeleteFunc(edges, func(e edge) bool {
		if to := &f.vertices[e.to]; e.from > e.to {
			to.edges++
		} else {
			to.semi = min(to.semi, e.from)
		}
		return e.from <= e.to
	})
	var start index
	for w := len(f.vertices) - 1; w > 0; w-- {
		f.vertices[w].edges, start = start, start+f.vertices[w].edges
	}
	f.sources = make([]index, len(edges))
	for _, e := range edges {
		f.sources[f.vertices[e.to].edges] = e.from
		f.vertices[e.to].edges++
	}
}

func (f *forest) solve() {
	vs, next := f.vertices, index(0)
	for w := index(len(vs)) - 1; ; w-- {
		for v := vs[w].bucket; v != 0; {
			following, path := vs[v].dominator, f.compress(v, w)
			if vs[v].dominator = w; path.bestSemi < w {
				vs[v].dominator = path.best
			}
			v = following
		}
		if w == 0 {
			break
		}
		at, own := &vs[w], &f.shortcuts[w]
		for ; next < at.edges; next++ {
			if next%index(len(f.ahead)) == 0 {
				f.warm(f.sources[next:], w)
			}
			at.semi = min(at.semi, f.compress(f.sources[next], w).bestSemi)
		}
		own.best, own.bestSemi = w, at.semi
		if at.dominator = at.semi; at.semi != own.ancestor {
			at.dominator, vs[at.semi].bucket = vs[at.semi].bucket, w
		}
	}
	for w := range vs {
		if at := &vs[w]; at.dominator != at.semi {
			at.dominator = vs[at.dominator].dominator
		}
	}
}

// warm climbs from the next few vertices side by side, to bring their paths into the cache.
func (f *forest) warm(vertices []index, w index) {
	const maxHeight = 64
	copy(f.ahead[:], vertices)
	for height, lowest := 0, w+1; height < maxHeight && lowest > w; height++ {
		lowest = 0
		for i, v := range &f.ahead {
			f.ahead[i] = f.shortcuts[max(v, w)].ancestor
			lowest = max(lowest, f.ahead[i])
		}
	}
}

// compress makes v's shortcut pass over all its ancestors that come after w.
func (f *forest) compress(v, w index) shortcut {
	trail, top := f.trail[:0], f.shortcuts[v]
	for ; top.ancestor > w; top = f.shortcuts[v] {
		trail, v = append(trail, v), top.ancestor
	}
	for i := len(trail) - 1; i >= 0; i-- {
		at := &f.shortcuts[trail[i]]
		if at.bestSemi <= top.bestSemi {
			top.best, top.bestSemi = at.best, at.bestSemi
		}
		*at = top
	}
	f.trail = trail
	return top
}
