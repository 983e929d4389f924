package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// Parcel is a copy of a graph in Go memory. In its slots, an object is one
// more than an index of shapes.
type Parcel struct {
	root   object.Slot
	shapes []object.Shape
	slots  []object.Slot // of all the objects, in order
	raw    []byte        // likewise
	// Size is what the objects take in a heap.
	Size int64
}

// Pack copies everything that root reaches. It never collects.
func (m *Mutator) Pack(root object.Slot) *Parcel {
	g, p := m.Graph, new(Parcel)
	var seen weakSegment[object.Slot] // and, in order, the queue
	number := func(s object.Slot) object.Slot {
		if !s.IsObject() {
			return s
		}
		if n := seen.find(s.Address()); n != nil {
			return *n
		}
		n := object.Slot(len(seen.entries) + 1)
		seen.entries = append(seen.entries, weakEntry[object.Slot]{s.Address(), n})
		return n
	}
	p.root = number(root)
	for i := 0; i < len(seen.entries); i++ {
		a := seen.entries[i].object
		shape := g.Shape(a)
		if t := TypeOf(g, a); t.Sealed || shape.Header.Kind() != object.Ordinary {
			panic(Failf(ErrWrongType, "the graph includes a %q, which belongs to its heap; pack only ordinary records and arrays", t.Name))
		}
		for j := range shape.Header.Slots() {
			p.slots = append(p.slots, number(*g.Slot(a, j)))
		}
		p.shapes, p.raw = append(p.shapes, shape), append(p.raw, g.Raw(a)...)
		p.Size += shape.Size().Bytes()
	}
	return p
}

// Unpack allocates a copy of p's graph and returns its root. It may collect.
func (m *Mutator) Unpack(p *Parcel) object.Slot {
	m.Safepoint()
	copies := RootList{Block: Block{RootSet: RootSet{Kind: RootInternal, Name: "unpacking"}}}
	m.Hold(&copies.Block)
	defer copies.Release()
	raw := p.raw
	for _, shape := range p.shapes {
		a := m.Create(shape, nil)
		raw = raw[copy(m.Graph.Raw(a), raw):]
		copies.Append(m, object.Slot(a))
	}

	resolve := func(s object.Slot) object.Slot {
		if s.IsObject() {
			return copies.At(int(s - 1))
		}
		return s
	}
	slots := p.slots
	for i, shape := range p.shapes {
		m.Safepoint()
		a, n := alloc.Address(copies.At(i)), shape.Header.Slots()
		for j, s := range slots[:n] {
			if s != object.Nil {
				m.Write(a, j, resolve(s))
			}
		}
		slots = slots[n:]
	}
	return resolve(p.root)
}
