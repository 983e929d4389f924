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
	f, nodes := s.search()
	f.solve()
	n := len(nodes)
	d := &dominators{parent: make([]index, n), retained: make([]alloc.Words, n), first: make([]index, n+1)}
	for i := range d.retained {
		d.retained[i] = s.nodes[i].size
	}
	for w := n - 1; w > 0; w-- {
		i, parent := nodes[w], nodes[f.vertices[w].dominator]
		d.parent[i] = parent
		d.retained[parent] += d.retained[i]
		d.first[parent]++
	}
	for i := 1; i <= n; i++ {
		d.first[i] += d.first[i-1]
	}
	d.children = nodes // which is done with, and the right size
	for i := index(n) - 1; i > 0; i-- {
		d.first[d.parent[i]]--
		d.children[d.first[d.parent[i]]] = i
	}
	return d
}
