// Package inlined calls each accessor that must be inlined into its caller.
package inlined

import "github.com/gckit-go/gckit/heap"

func Objects(m *heap.Mutator, t *heap.Type, r heap.Ref, i int) bool {
	p := m.New(t, r, heap.Int(i), heap.Immediate(1, i))
	m.Store(p, i, m.Load(r, i))
	m.NewArray(t, i)
	return m.Same(p, r) || m.Is(p, m.TypeOf(r)) || m.Len(r) == r.Int()+r.Payload()
}

func Raw(m *heap.Mutator, r heap.Ref, i int) {
	m.SetWord(r, i, m.Word(r, 0))
	m.SetFloat(r, i, m.Float(r, 0))
	m.SetByte(r, i, m.Byte(r, 0))
}

func Stack(m *heap.Mutator, r heap.Ref, l heap.Local) heap.Ref {
	outer := m.Enter()
	m.Push(m.Keep(r))
	m.Replace(0, l.Get(m))
	l.Set(m, m.Peek(0))
	m.Leave(m.Enter())
	return m.Return(outer, m.Pop())
}
