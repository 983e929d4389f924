// Package roots lets Go code hold heap objects beyond a frame or a Run.
package roots

import (
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/vm"
)

// Handle holds one value, and keeps it alive, until it is released. Any
// mutator of its heap may use it. None of its methods collects.
type Handle struct {
	block vm.Block
	slot  [1]object.Slot
}

// NewHandle returns a handle that holds r.
func NewHandle(m *heap.Mutator, r heap.Ref) *Handle {
	v := access.Mutator(m)
	h := &Handle{slot: [1]object.Slot{v.Slot(access.Ref(r))}}
	h.block.Slots = h.slot[:]
	v.Hold(&h.block)
	return h
}

// Get returns the handle's value, as a plain Ref.
func (h *Handle) Get(m *heap.Mutator) heap.Ref {
	v := h.check(m)
	return access.PublicRef(v.Fresh(h.slot[0]))
}

// Set changes the handle's value.
func (h *Handle) Set(m *heap.Mutator, r heap.Ref) {
	v := h.check(m)
	h.block.Set(0, v.Slot(access.Ref(r)))
}

// Release lets go of the value. It needs no mutator, and may be called from
// any goroutine, more than once, and after the heap has closed.
func (h *Handle) Release() {
	if h != nil {
		h.block.Release()
	}
}

func (h *Handle) check(m *heap.Mutator) *vm.Mutator {
	if h == nil {
		h = new(Handle)
	}
	v := access.Mutator(m)
	h.block.Check(v, "handle")
	return v
}
