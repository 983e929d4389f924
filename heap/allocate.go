package heap

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/internal/vm"
)

// New allocates a record. Its first slots hold the given values, the rest Nil,
// and its words zero. It may collect, and protects its arguments if it does.
func (m *Mutator) New(t *Type, slots ...Ref) Ref {
	v := &m.vm
	a := v.Cursor
	if t == nil || len(slots) >= t.vm.Arity || a.Add(t.vm.Size) > v.Limit {
		return m.newRecord(t, slots)
	}
	v.Cursor = a.Add(t.vm.Size)
	v.Graph.SetHeader(a, t.vm.Header)
	for i, r := range slots {
		value := r.vm.Value
		if r.vm.Stamp != v.Stamp && value.IsObject() {
			if value = v.Peek(r.vm); value == object.Nil {
				panic(v.NotObject(r.vm))
			}
		}
		*v.Graph.Slot(a, i) = value
	}
	v.Stamp++
	return m.fresh(a)
}

func (m *Mutator) newRecord(t *Type, slots []Ref) Ref {
	if t.check(); t.vm.Tail != vm.NoTail {
		panic(vm.Failf(ErrBadType, "%q has a variable length; allocate it with NewArray", t.vm.Name))
	}
	return m.create(t, t.vm.Shape(0), slots)
}

// NewArray allocates an array of n elements, or a record with n in its tail.
// Its first slots hold the given values, and the rest is Nil or zero. It may
// collect, and protects its arguments if it does.
func (m *Mutator) NewArray(t *Type, n int, slots ...Ref) Ref {
	if t.check(); t.vm.Tail == vm.NoTail || uint(n) > uint(MaxLen-len(t.vm.Slots)) {
		panic(badLength(t, n))
	}
	return m.create(t, t.vm.Shape(n), slots)
}

func badLength(t *Type, n int) vm.Failure {
	switch {
	case t.vm.Tail == vm.NoTail:
		return vm.Failf(ErrBadType, "%q has a fixed length; allocate it with New", t.vm.Name)
	case n < 0:
		return vm.Failf(ErrBadSize, "a %q of length %d; give a length of 0 or more", t.vm.Name, n)
	}
	return vm.Failure{Err: &OutOfMemoryError{
		Area: AreaArraySize, Requested: int64(n), Limit: int64(MaxLen - len(t.vm.Slots)), Advice: "use several smaller arrays",
	}}
}

func (m *Mutator) create(t *Type, shape object.Shape, slots []Ref) Ref {
	if len(slots) == 0 {
		return m.fresh(m.vm.Create(shape, nil))
	}
	if n := shape.Header.Slots(); len(slots) > n {
		panic(vm.Failf(ErrOutOfRange, "%d values for a %q with %d slots; give fewer", len(slots), t.vm.Name, n))
	}
	values := make([]object.Slot, 0, 16)
	for _, r := range slots {
		values = append(values, m.vm.Slot(r.vm))
	}
	return m.fresh(m.vm.Create(shape, values))
}

// Clone allocates a shallow copy of an object, with an identity of its own.
// References and the library's other special objects cannot be cloned. It may
// collect, and protects its argument if it does.
func (m *Mutator) Clone(r Ref) Ref {
	v := &m.vm
	m.TypeOf(r).check()
	shape := v.Graph.Shape(v.Object(r.vm))
	defer m.Leave(m.Enter())
	r = m.Keep(r)
	clone := v.Create(shape, nil)
	original := v.Object(r.vm)
	v.CopySlots(clone, 0, original, 0, shape.Header.AllSlots())
	copy(v.Graph.Raw(clone), v.Graph.Raw(original))
	return m.fresh(clone)
}

func (m *Mutator) fresh(a alloc.Address) Ref { return Ref{m.vm.Fresh(object.Slot(a))} }
