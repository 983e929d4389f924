package heap_test

import (
	"context"
	"sync"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
)

func TestNilArgumentsGetTypedErrors(t *testing.T) {
	var none context.Context
	nothing := func(*heap.Mutator) error { return nil }
	h := open(t, immix.New())
	for _, err := range []error{
		h.Run(nil), h.RunContext(none, nothing), h.RunContext(t.Context(), nil), h.AwaitCallbacks(none),
		h.Go("nil", nil).Wait(), new(heap.Thread).Wait(),
	} {
		wantError(t, err, heap.ErrNil)
	}
	new(heap.Thread).Cancel()
	defer h.Subscribe(nil)()
	mutate(t, h, func(m *heap.Mutator) {
		m.Collect()
		wantError(t, m.Try(nil), heap.ErrNil)
		wantError(t, m.Join(nil), heap.ErrNil)
		for _, call := range []func(){
			func() { m.Blocking(nil) },
			func() { m.CallNative("native", nil) },
			func() { m.Synchronized(m.New(pair), nil) },
			func() { m.WithBytes(m.NewArray(octets, 1), nil) },
			func() { m.WithBuffer(m.NewBuffer(1), nil) },
			func() { m.WithLock(nil, func() {}) },
			func() { m.WithLock(new(sync.Mutex), nil) },
			func() { refs.NewQueue(m).Remove(none, m) },
		} {
			wantError(t, try(m, call), heap.ErrNil)
		}
		absent := m.FindType(m.NewLoader("empty", heap.Nil), "Absent")
		if absent.String() != "" || absent.ID() != 0 || absent.SlotIndex("a")+absent.WordIndex("a")+absent.StaticIndex("a") != -3 {
			t.Error("a type that was not found has a name, an id or fields")
		}
	})
}

func TestTheNilHeapOfAFailedNew(t *testing.T) {
	h, err := heap.New(immix.New(), heap.MaxSize(1))
	wantError(t, err, heap.ErrBadOption)
	wantError(t, attempt(h, func(*heap.Mutator) {}), heap.ErrClosed)
	wantError(t, h.Close(), nil)
}
