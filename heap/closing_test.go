package heap_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/collector/g1"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
)

// onEagerCollectors runs test with the concurrent collectors, set to be always in a cycle.
func onEagerCollectors(t *testing.T, test func(*testing.T, *heap.Heap)) {
	for name, c := range map[string]collector.Collector{
		"cms": cms.New(cms.InitiatingOccupancy(0), cms.InitiatingOccupancyOnly()),
		"g1":  g1.New(g1.InitiatingOccupancy(0)),
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t, c, heap.MaxSize(64*heap.MiB))) })
	}
}

// runUntil keeps a long list alive, and collects until done says so.
func runUntil(m *heap.Mutator, done func() bool) {
	m.Keep(countdown(m, 200_000))
	m.Collect()
	for !done() {
		m.CollectYoung()
		m.Blocking(runtime.Gosched)
	}
}

func TestCloseFinishesBeforeItReturns(t *testing.T) {
	for _, inside := range []bool{false, true} {
		onEagerCollectors(t, func(t *testing.T, h *heap.Heap) {
			var unmapped atomic.Bool
			access.Heap(h).OnUnmap(func() { unmapped.Store(true) })
			mutate(t, h, func(m *heap.Mutator) {
				runUntil(m, func() bool { return h.Stats().ConcurrentTime > 0 })
				if m.CollectYoung(); inside {
					h.Close()
				}
			})
			if h.Close(); !unmapped.Load() {
				t.Error("the memory is still mapped, and logs are still open")
			}
		})
	}
}

func TestNoGoroutineOutlivesAHeap(t *testing.T) {
	before := runtime.NumGoroutine()
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		h.GoDaemon("waiter", func(m *heap.Mutator) error {
			m.Synchronized(m.New(pair), func(r heap.Ref) { m.Wait(r, 0) })
			return nil
		})
		mutate(t, h, func(m *heap.Mutator) {
			m.Keep(countdown(m, 200_000))
			churn(m, 16*heap.MiB)
		})
	}, heap.MaxSize(16*heap.MiB), heap.Workers(4))
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("there were %d goroutines, and are now %d", before, runtime.NumGoroutine())
		}
	}
}

func TestListenersOnTheCollectorsGoroutine(t *testing.T) {
	for name, misbehave := range map[string]func(){"panic": func() { panic("listener") }, "exit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			onEagerCollectors(t, func(t *testing.T, h *heap.Heap) {
				h.Subscribe(func(e heap.Event) {
					if e.Kind == cms.Remark || e.Kind == g1.Remark {
						misbehave()
					}
				})
				mutate(t, h, func(m *heap.Mutator) {
					runUntil(m, func() bool { return h.Stats().FailedCallbacks > 0 })
					m.Collect()
				})
				wantError(t, h.AwaitCallbacks(context.Background()), heap.ErrCallbackFailed)
			})
		})
	}
	onEagerCollectors(t, func(t *testing.T, h *heap.Heap) {
		h.Subscribe(func(e heap.Event) {
			if e.Kind == cms.Remark || e.Kind == g1.Remark {
				h.Close()
			}
		})
		wantError(t, attempt(h, func(m *heap.Mutator) { runUntil(m, func() bool { return false }) }), heap.ErrClosed)
	})
}
