package heap_test

import (
	"errors"
	"path"
	"testing"

	"github.com/gckit-go/gckit/heap"
)

func TestHeapGrowsAndShrinks(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		start := h.Stats().Capacity
		mutate(t, h, func(m *heap.Mutator) {
			churn(m, 8*heap.MiB)
			// A throughput goal does grow the heap, to collect garbage less often.
			if s := h.Stats(); s.Capacity > 2*start && path.Base(t.Name()) != "parallel" {
				t.Errorf("garbage alone grew the heap from %d to %d", start, s.Capacity)
			}
			for range 128 {
				m.Push(m.NewArray(octets, 100*heap.KiB))
			}
		})
		peak := h.Stats().Capacity
		mutate(t, h, func(m *heap.Mutator) { m.Collect() })
		if end := h.Stats().Capacity; start > 2*heap.MiB || peak < 12*heap.MiB || end > 2*start {
			t.Errorf("the capacity went from %d to %d to %d", start, peak, end)
		}
	}, heap.MinSize(heap.MiB), heap.MaxSize(64*heap.MiB))
}

func TestHeapIsUsableAfterRunningOut(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			list := m.Keep(countdown(m, 1000))
			for range 3 {
				var oom *heap.OutOfMemoryError
				if err := try(m, func() { countdown(m, heap.MaxInt) }); !errors.As(err, &oom) {
					t.Fatalf("got %v", err)
				}
				if oom.Area != heap.AreaHeap || oom.Requested != 16 || oom.Limit != heap.MiB || oom.Used < heap.MiB*45/100 {
					t.Errorf("got %+v", oom)
				}
				churn(m, 2*heap.MiB)
				checkCountdown(t, m, list, 1000)
			}
		})
	}, heap.MaxSize(heap.MiB))
}

func TestStatsCountTheCallersAllocations(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			m.Keep(countdown(m, 3))
			m.NewArray(octets, 10_000)
			if s := h.Stats(); s.Used != 48+10_016 || s.Allocated != s.Used {
				t.Errorf("got %+v", s)
			}
			e := m.Collect()
			if s := h.Stats(); s.Used != 48 || s.Freed != 10_016 || e.Freed() != 10_016 || s.Last.Number != e.Number || s.PauseMax < e.Pause {
				t.Errorf("got %+v after %+v", s, e)
			}
		})
	}, heap.MaxSize(heap.MiB))
}
