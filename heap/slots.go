package heap

import (
	"github.com/gckit-go/gckit/internal/vm"
)

// Load returns slot i of an object.
func (m *Mutator) Load(r Ref, i int) Ref {
	v := &m.vm
	a := v.Peek(r.vm)
	if !a.IsObject() || uint(i) >= uint(v.Graph.Header(a.Address()).Slots()) {
		panic(m.badSlot(r, i))
	}
	return Ref{v.Fresh(*v.Graph.Slot(a.Address(), i))}
}

// Store sets slot i of an object.
func (m *Mutator) Store(r Ref, i int, value Ref) {
	v := &m.vm
	a := v.Peek(r.vm)
	if !a.IsObject() || uint(i) >= uint(v.Graph.Header(a.Address()).Slots()) {
		panic(m.badSlot(r, i))
	}
	v.Write(a.Address(), i, v.Slot(value.vm))
}

func (m *Mutator) badSlot(r Ref, i int) vm.Failure {
	return m.badIndex(r, "slot", i, m.vm.Graph.Header(m.vm.Object(r.vm)).Slots())
}

func (m *Mutator) badIndex(r Ref, what string, i, n int) vm.Failure {
	return vm.Failf(ErrOutOfRange, "%s %d of a %q that has %d; give an index from 0 to below that", what, i, m.TypeOf(r).Name(), n)
}

// Same reports whether a and b are the same object, integer or immediate, or
// are both Nil.
func (m *Mutator) Same(a, b Ref) bool {
	m.vm.Check()
	return m.vm.Slot(a.vm) == m.vm.Slot(b.vm)
}

// Hash returns a hash of r's identity. An object's stays the same when it
// moves, and differs from those of the next 2^32 objects hashed in its heap.
func (m *Mutator) Hash(r Ref) uint32 {
	h, value := m.vm.Heap(), m.vm.Slot(r.vm)
	if !value.IsObject() {
		return vm.Scramble(uint32(value))
	}
	return h.Hash(value.Address())
}

// TypeOf returns an object's type.
func (m *Mutator) TypeOf(r Ref) *Type { return publicType(m.vm.Heap().TypeOf(m.vm.Object(r.vm))) }

// Is reports whether r is an object of type t. Unlike TypeOf, it accepts any
// value that is not stale.
func (m *Mutator) Is(r Ref, t *Type) bool {
	m.vm.Check()
	return r.IsObject() && m.TypeOf(r) == t
}

// Len returns how many bytes an object has if it has a tail of bytes, how many
// words if it is a word array, and otherwise how many slots.
func (m *Mutator) Len(r Ref) int {
	a := m.vm.Object(r.vm)
	h := m.vm.Graph.Header(a)
	switch {
	case h.HasBytes():
		return len(m.bytes(r))
	case h.Slots() == 0 && m.TypeOf(r).vm.Tail == vm.WordTail:
		return len(m.words(r))
	}
	return h.Slots()
}

// SizeOf returns the bytes that an object takes in the heap.
func (m *Mutator) SizeOf(r Ref) int64 { return m.vm.Graph.Size(m.vm.Object(r.vm)).Bytes() }

// Copy copies n elements, as Len counts them, from index j of one object to
// index i of another of the same sort. The ranges may overlap.
func (m *Mutator) Copy(to Ref, i int, from Ref, j, n int) {
	m.checkRange(to, i, n, m.Len(to))
	m.checkRange(from, j, n, m.Len(from))
	sort := func(r Ref) vm.Tail { return max(m.TypeOf(r).vm.Tail, vm.SlotTail) }
	switch {
	case sort(to) != sort(from):
		panic(vm.Failf(ErrWrongType, "a %q and a %q have different sorts of element; copy them one by one", m.TypeOf(from), m.TypeOf(to)))
	case sort(to) == vm.ByteTail:
		copy(m.bytes(to)[i:], m.bytes(from)[j:j+n])
	case sort(to) == vm.WordTail:
		copy(m.words(to)[i:], m.words(from)[j:j+n])
	default:
		m.vm.CopySlots(m.vm.Object(to.vm), i, m.vm.Object(from.vm), j, n)
	}
}

func (m *Mutator) checkRange(r Ref, i, n, length int) {
	if i < 0 || n < 0 || n > length-i {
		panic(vm.Failf(ErrOutOfRange, "%d elements from index %d of a %q that has %d; stay within its length", n, i, m.TypeOf(r), length))
	}
}
