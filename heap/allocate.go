package heap

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/internal/vm"
)

// New allocates a record. Its first slots hold the given values, the rest Nil,
// and its words zero. It may collect, and protects its arguments if it does.
func (m *Mutator) New(t *Type, slots ...Ref) Ref {
	return inlineRef(func() Ref {
		v := &m.vm
		w := &v.Windows[alloc.Small]
		a := w.Cursor
		if t == nil || len(slots) >= t.vm.Arity || a.Add(t.vm.Size) > w.Limit {
			return m.newRecord(t, slots)
		}
		w.Cursor = a.Add(t.vm.Size)
		g := v.Graph
		g.SetHeader(a, t.vm.Header)
		// The compiler knows the count, but would not unroll a loop.
		if len(slots) > 0 {
			*g.Slot(a, 0) = v.Slot(slots[0].vm)
		}
		if len(slots) > 1 {
			*g.Slot(a, 1) = v.Slot(slots[1].vm)
		}
		if len(slots) > 2 {
			*g.Slot(a, 2) = v.Slot(slots[2].vm)
		}
		if len(slots) > 3 {
			*g.Slot(a, 3) = v.Slot(slots[3].vm)
		}
		if len(slots) > 4 {
			for i, r := range slots[4:] {
				*g.Slot(a, 4+i) = v.Slot(r.vm)
			}
		}
		v.Stamp++
		return m.fresh(a)
	})
}

func (m *Mutator) newRecord(t *Type, slots []Ref) Ref {
	if t != nil && len(slots) < t.vm.Arity && m.vm.Widen(alloc.Small, t.vm.Size) {
		return m.New(t, slots...)
	}
	if t.check(); t.vm.Tail != vm.NoTail {
		panic(vm.Failf(ErrBadType, "%q has a variable length; allocate it with NewArray", t.vm.Name))
	}
	return m.create(t, t.vm.Shape(0), slots)
}

// NewArray allocates an array of n elements, or a record with n in its tail.
// Its first slots hold the given values, and the rest is Nil or zero. It may
// collect, and protects its arguments if it does.
func (m *Mutator) NewArray(t *Type, n int, slots ...Ref) Ref {
	const short = 1 << 12
	if t != nil && len(slots) == 0 && uint(n) < short {
		v, h := &m.vm, t.vm.Header
		switch t.vm.Array {
		case vm.SlotTail:
			h += object.Header(n)
			if a := v.Bump(vm.LaneFor(h, h.PlainSize()), h.PlainSize()); a != 0 {
				v.Graph.SetHeader(a, h)
				return m.fresh(a)
			}
		case vm.ByteTail:
			size := t.vm.Size + (alloc.Words(n)+alloc.WordBytes-1)/alloc.WordBytes
			if a := v.Bump(vm.LaneFor(h, size), size); a != 0 {
				v.Graph.Format(a, object.Shape{Header: h, Extra: uint32(n)})
				return m.fresh(a)
			}
		}
	}
	if t.check(); t.vm.Tail == vm.NoTail || uint(n) > uint(MaxLen-len(t.vm.Slots)) {
		panic(badLength(t, n))
	}
	return m.create(t, t.vm.Shape(n), slots)
}

func badLength(t *Type, n int) *vm.Failure {
	switch {
	case t.vm.Tail == vm.NoTail:
		return vm.Failf(ErrBadType, "%q has a fixed length; allocate it with New", t.vm.Name)
	case n < 0:
		return vm.Failf(ErrBadSize, "a %q of length %d; give a length of 0 or more", t.vm.Name, n)
	}
	return &vm.Failure{Err: &OutOfMemoryError{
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
