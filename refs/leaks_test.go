package refs_test

import (
	"context"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/refs"
)

func TestFinishedCleanersOfALiveObjectAreForgotten(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, m *heap.Mutator) {
		target := m.Keep(heaptest.Box(m, 1))
		for range 5000 {
			refs.AddCleaner(m, target, func() {}).Stop()
			refs.AddCleaner(m, target, func() {}).Clean()
		}
		m.Collect()
		heaptest.Equal(t, "the weak tables' size", m.Heap().Stats().WeakBytes, 0)
	}, heap.WeakTableLimit(64*heap.KiB))
}

func TestClosedHeapIsNotHeldByItsQueue(t *testing.T) {
	h, err := heap.New(immix.New(), heap.MaxSize(heap.MiB))
	if err != nil {
		t.Fatal(err)
	}
	heaptest.Run(t, h, func(m *heap.Mutator) {
		q := refs.NewQueue(m)
		h.Subscribe(func(heap.Event) { q.Len() })
	})
	h.Close()
	closed := weak.Make(h)
	for tries := 0; closed.Value() != nil; tries++ {
		if runtime.GC(); tries == 20 {
			t.Fatal("Go's collector cannot free the heap")
		}
	}
}

func TestUncancellableRunWaitsForFinalizers(t *testing.T) {
	h := heaptest.Open(t, immix.New(), heap.MaxSize(heap.MiB))
	err := h.RunContext(context.WithoutCancel(context.Background()), func(m *heap.Mutator) error {
		for range 20 {
			refs.AddFinalizer(m, m.NewArray(heaptest.Bytes, 200*heap.KiB), func(refs.Finalized) error {
				time.Sleep(time.Millisecond)
				return nil
			})
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
