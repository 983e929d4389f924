package inspect

import (
	"cmp"
	"slices"

	"github.com/gckit-go/gckit/alloc"
)

// Retained returns the bytes that would be freed if o were: its own, and those
// of the objects that can be reached only through it.
func (o Object) Retained() int64 { return o.snapshot.dominators().retained[o.index].Bytes() }

// Dominator returns the nearest object through which every path to o goes, or
// the zero Object if there is none.
func (o Object) Dominator() Object {
	if i := o.snapshot.dominators().parent[o.index]; i != 0 {
		return Object{o.snapshot, i}
	}
	return Object{}
}

// Dominated returns the objects whose dominator is o, the greatest retainer first.
func (o Object) Dominated() []Object { return o.snapshot.dominatedBy(o.index) }

// Dominators returns the top of the dominator tree: the objects that have no
// dominator, the greatest retainer first. Between them they retain everything.
func (s *Snapshot) Dominators() []Object { return s.dominatedBy(0) }

func (s *Snapshot) dominatedBy(i index) []Object {
	d := s.dominators()
	children := slices.Clone(d.childrenOf(i))
	slices.SortFunc(children, d.compare)
	objects := make([]Object, len(children))
	for i, child := range children {
		objects[i] = Object{s, child}
	}
	return objects
}

// dominators is the dominator tree, by the indexes of nodes.
type dominators struct {
	parent   []index
	retained []alloc.Words
	// The children of i are children[first[i]:first[i+1]].
	first, children []index
}

func (d *dominators) childrenOf(i index) []index { return d.children[d.first[i]:d.first[i+1]] }

func (d *dominators) compare(a, b index) int {
	if d.retained[a] != d.retained[b] {
		return cmp.Compare(d.retained[b], d.retained[a])
	}
	return cmp.Compare(a, b)
}

func (s *Snapshot) findDominators() *dominators {
	f := s.search()
	f.solve()
	// The search's own tables are done with, and are the right size.
	d := &dominators{parent: f.number, retained: make([]alloc.Words, len(f.number)), first: make([]index, len(f.number)+1)}
	for i := range d.retained {
		d.retained[i] = s.nodes[i].size
	}
	for w := len(f.vertices) - 1; w > 0; w-- {
		i, parent := f.nodes[w], f.nodes[f.vertices[w].dominator]
		d.parent[i] = parent
		d.retained[parent] += d.retained[i]
		d.first[parent]++
	}
	for i := 1; i < len(d.first); i++ {
		d.first[i] += d.first[i-1]
	}
	d.children = f.nodes
	for i := index(len(d.parent)) - 1; i > 0; i-- {
		d.first[d.parent[i]]--
		d.children[d.first[d.parent[i]]] = i
	}
	return d
}

// forest is the state of Lengauer and Tarjan's algorithm, in its simple form,
// which takes O(m log n). Vertices are numbered in depth-first order.
//
// An edge from an earlier vertex lowers its target's semidominator at once, so
// only the edges from later ones are stored. Trees and lists have none.
type forest struct {
	number   []index // of each node's vertex
	nodes    []index // of each vertex
	vertices []vertex
	edges    []edge // the first is not used
	trail    []index
}

type vertex struct {
	// ancestor starts as the parent, and moves up as paths are compressed. Of
	// the vertices passed over, best has the lowest semidominator.
	ancestor, best, semi index
	// dominator links the vertices of a bucket until it is known.
	dominator, bucket index
	lastEdge          index
}

type edge struct{ from, previous index }

func (s *Snapshot) search() *forest {
	var softly []bool
	if s.hasSoft {
		softly = s.paths().softly
	}
	n := s.Len() + 1
	f := &forest{number: make([]index, n), nodes: make([]index, 1, n), vertices: make([]vertex, 1, n), edges: make([]edge, 1)}
	// Until the search ends, best and bucket bound the slots left to follow.
	f.vertices[0].bucket = index(len(s.roots))
	for v := index(0); ; {
		at := &f.vertices[v]
		if at.best == at.bucket {
			if at.best, at.bucket = v, 0; v == 0 {
				return f
			}
			v = at.ancestor
			continue
		}
		slot := s.slots[at.best]
		if at.best++; !slot.IsObject() {
			continue
		}
		switch w := f.number[slot]; {
		case w == 0:
			start := s.nodes[slot].slots
			f.number[slot], f.nodes = index(len(f.nodes)), append(f.nodes, index(slot))
			f.vertices = append(f.vertices, vertex{ancestor: v, semi: v, best: start, bucket: start + index(len(s.holding(index(slot), softly)))})
			v = f.number[slot]
		case v < w:
			f.vertices[w].semi = min(f.vertices[w].semi, v)
		case v > w:
			if len(f.edges) == cap(f.edges) {
				f.edges = slices.Grow(f.edges, len(f.edges))
			}
			f.edges = append(f.edges, edge{v, f.vertices[w].lastEdge})
			f.vertices[w].lastEdge = index(len(f.edges) - 1)
		}
	}
}

func (f *forest) solve() {
	vs := f.vertices
	for w := index(len(vs)) - 1; ; w-- {
		for v := vs[w].bucket; v != 0; {
			next, best := vs[v].dominator, f.best(v, w)
			if vs[v].dominator = w; vs[best].semi < w {
				vs[v].dominator = best
			}
			v = next
		}
		if w == 0 {
			break
		}
		at := &vs[w]
		for e := at.lastEdge; e != 0; e = f.edges[e].previous {
			at.semi = min(at.semi, vs[f.best(f.edges[e].from, w)].semi)
		}
		if at.dominator = at.semi; at.semi != at.ancestor {
			at.dominator, vs[at.semi].bucket = vs[at.semi].bucket, w
		}
	}
	for w := range vs {
		if at := &vs[w]; at.dominator != at.semi {
			at.dominator = vs[at.dominator].dominator
		}
	}
}

// best returns the vertex with the lowest semidominator among v and those of
// its ancestors that come after w.
func (f *forest) best(v, w index) index {
	vs := f.vertices
	f.trail = f.trail[:0]
	for u := v; vs[u].ancestor > w; u = vs[u].ancestor {
		f.trail = append(f.trail, u)
	}
	for _, u := range slices.Backward(f.trail) {
		at, above := &vs[u], &vs[vs[u].ancestor]
		if vs[above.best].semi < vs[at.best].semi {
			at.best = above.best
		}
		at.ancestor = above.ancestor
	}
	return vs[v].best
}
