package vm

import "context"

// finalizerBytes is about what a finalizer costs in Go memory, with its root.
const finalizerBytes = 64 + blockBytes

// Finalizing is the context of a Run that a finalizer makes. Such a mutator
// does not wait for finalizers when it is short of memory. It is a pointer, so
// that no context of the program's equals it.
var Finalizing context.Context = &struct{ context.Context }{context.Background()}

// Finalizer is called with a root whose one slot holds its object.
type Finalizer func(*Block) error

type finalizerTable struct{ WeakTable[Finalizer] }

// AddFinalizer has fn called once r's object is unreachable. It may collect.
func (m *Mutator) AddFinalizer(r Ref, fn Finalizer) {
	h := m.Heap()
	table := Extension(h, func(t *finalizerTable) {
		// The charge lasts until the finalizer has run, which bounds the backlog.
		t.Init(h, 0, WeakHooks[Finalizer]{Finalizable: h.scheduleFinalizer})
		h.finalizable.Store(t)
	})
	a := m.reserveEntry(r, finalizerBytes)
	table.Lock()
	defer table.Unlock()
	table.Add(a, fn)
}

func (h *Heap) scheduleFinalizer(fn Finalizer, root *Block) {
	h.schedule(&h.finalizers, func() error {
		defer h.WeakBytes.Refund(finalizerBytes)
		defer root.Release()
		select {
		case <-h.Done():
			return nil
		default:
			return fn(root)
		}
	})
}
