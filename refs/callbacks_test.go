package refs_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/heap"
	ht "github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

// callbackKinds registers fn in each of the two ways.
var callbackKinds = map[string]func(m *heap.Mutator, target heap.Ref, fn func()){
	"cleaner": func(m *heap.Mutator, target heap.Ref, fn func()) { refs.AddCleaner(m, target, fn) },
	"finalizer": func(m *heap.Mutator, target heap.Ref, fn func()) {
		refs.AddFinalizer(m, target, func(refs.Finalized) error { fn(); return nil })
	},
}

func eachKind(t *testing.T, test func(*testing.T, *heap.Mutator, func(heap.Ref, func())), options ...heap.Option) {
	for name, add := range callbackKinds {
		t.Run(name, func(t *testing.T) {
			ht.Each(t, func(t *testing.T, m *heap.Mutator) { test(t, m, func(r heap.Ref, fn func()) { add(m, r, fn) }) }, options...)
		})
	}
}

func TestResurrection(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		saved, q := roots.NewHandle(m, heap.Nil), refs.NewQueue(m)
		var finalized, cleaned int
		var late refs.Finalized

		// The object owns some text, and a weak reference to a dead box.
		target := m.NewLocal(m.New(pair, m.NewString(text, strings.Repeat("x", 64))))
		inner := refs.NewWeak(m, ht.Box(m, 1))
		m.Store(target.Get(m), 1, inner)
		weak := m.Keep(refs.NewWeak(m, target.Get(m)))
		weakToPart := m.Keep(refs.NewWeak(m, m.Load(target.Get(m), 0)))
		phantom := m.Keep(refs.NewPhantom(m, target.Get(m), q))
		refs.AddCleaner(m, target.Get(m), func() { cleaned++ })
		refs.AddFinalizer(m, target.Get(m), func(dead refs.Finalized) error {
			finalized++
			late = dead
			return dead.Run(func(m *heap.Mutator, target heap.Ref) error {
				m.Collect()
				saved.Set(m, target)
				return nil
			})
		})

		target.Set(m, heap.Nil)
		ht.Settle(t, m)
		ht.Settle(t, m)
		ht.Equal(t, "the text", m.StringOf(m.Load(saved.Get(m), 0)), strings.Repeat("x", 64))
		ht.Equal(t, "weak references cleared", cleared(m, weak) && cleared(m, weakToPart) && cleared(m, m.Load(saved.Get(m), 1)), true)
		ht.Equal(t, "finalized, cleaned and enqueued", [3]int{finalized, cleaned, q.Len()}, [3]int{1, 0, 0})

		saved.Release()
		ht.Settle(t, m)
		ht.Equal(t, "finalized, cleaned and enqueued", [3]int{finalized, cleaned, q.Len()}, [3]int{1, 1, 1})
		ht.Equal(t, "the live size", m.Collect().Used(), 2*m.SizeOf(weak)+m.SizeOf(phantom))
		ht.Equal(t, "WeakBytes", m.Heap().Stats().WeakBytes, 0)
		m.Blocking(func() {
			for _, f := range []refs.Finalized{late, {}} {
				ht.Equal(t, "a late Run refused", errors.Is(f.Run(nil), heap.ErrReleased), true)
			}
		})
	})
}

func TestLiveObjectsGetNoCallbacks(t *testing.T) {
	eachKind(t, func(t *testing.T, m *heap.Mutator, add func(heap.Ref, func())) {
		var calls atomic.Int32
		target := m.NewLocal(ht.Box(m, 1))
		add(target.Get(m), func() { calls.Add(1) })
		add(target.Get(m), func() { calls.Add(1) })
		ht.Age(m)
		ht.Settle(t, m)
		ht.Equal(t, "calls while it lives", calls.Load(), 0)
		target.Set(m, heap.Nil)
		ht.Settle(t, m)
		ht.Settle(t, m)
		ht.Equal(t, "calls", calls.Load(), 2)
	})
}

func TestBlockedCallbackHoldsUpOnlyItsBacklog(t *testing.T) {
	eachKind(t, func(t *testing.T, m *heap.Mutator, add func(heap.Ref, func())) {
		h, unblock, calls := m.Heap(), make(chan struct{}), 0
		add(ht.Box(m, 0), func() { <-unblock })
		m.Collect()
		for i := range 1000 {
			add(ht.Box(m, i), func() { calls++ })
		}
		ht.Age(m)
		ht.Equal(t, "the backlog", h.Stats().Backlog, 1001)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		m.Blocking(func() { ht.Equal(t, "the wait's result", h.AwaitCallbacks(ctx), context.DeadlineExceeded) })

		close(unblock)
		ht.Settle(t, m)
		ht.Equal(t, "calls and backlog", [2]int{calls, h.Stats().Backlog}, [2]int{1000, 0})
	})
}

func TestFailedCallbacksAreReportedAndTheRestRun(t *testing.T) {
	eachKind(t, func(t *testing.T, m *heap.Mutator, add func(heap.Ref, func())) {
		h, ran := m.Heap(), false
		for _, fn := range []func(){func() { panic("broken") }, runtime.Goexit, func() { ran = true }} {
			add(ht.Box(m, 0), fn)
			m.Collect()
		}
		m.Blocking(func() {
			if err := h.AwaitCallbacks(t.Context()); !errors.Is(err, heap.ErrCallbackFailed) || !strings.Contains(err.Error(), "broken") {
				t.Errorf("got %v", err)
			}
		})
		ht.Settle(t, m)
		ht.Equal(t, "whether the last ran", ran, true)
		ht.Equal(t, "FailedCallbacks", h.Stats().FailedCallbacks, 2)
		ht.Equal(t, "WeakBytes and the live size", h.Stats().WeakBytes+m.Collect().Used(), 0)
	})
}

// Small objects fill the weak tables first, and large ones the heap.
func TestGarbageWithCallbacksDoesNotRunOutOfMemory(t *testing.T) {
	eachKind(t, func(t *testing.T, m *heap.Mutator, add func(heap.Ref, func())) {
		calls := 0
		for i := range 10_500 {
			add(m.NewArray(text, i/10_000*2000), func() { calls++ })
		}
		ht.Settle(t, m)
		ht.Equal(t, "calls", calls, 10_500)
	}, heap.MaxSize(256*heap.KiB))
}

func TestStuckBacklogIsBounded(t *testing.T) {
	unblock := make(chan struct{})
	defer close(unblock)
	for name, add := range callbackKinds {
		h := ht.Open(t, immix.New(), heap.MaxSize(256*heap.KiB), heap.StallTimeout(5*time.Millisecond))
		ht.Run(t, h, func(m *heap.Mutator) {
			ht.Fails(t, m, heap.ErrOutOfMemory, func() {
				for i := range 100_000 {
					add(m, ht.Box(m, i), func() { <-unblock })
				}
				t.Errorf("%ss piled up without limit", name)
			})
		})
	}
}

func TestFinalizerDoesNotWaitForItself(t *testing.T) {
	h := ht.Open(t, immix.New(), heap.MaxSize(256*heap.KiB), heap.StallTimeout(time.Hour))
	ht.Run(t, h, func(m *heap.Mutator) {
		refs.AddFinalizer(m, ht.Box(m, 0), func(dead refs.Finalized) error {
			return dead.Run(func(m *heap.Mutator, _ heap.Ref) error {
				for {
					m.Keep(m.NewArray(text, 10_000))
				}
			})
		})
		m.Collect()
	})
	if err := h.AwaitCallbacks(t.Context()); !errors.Is(err, heap.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestCleanerRunsAtMostOnce(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		var calls [3]int
		var c [3]refs.Cleaner
		for i := range c {
			c[i] = refs.AddCleaner(m, ht.Box(m, i), func() { calls[i]++ })
		}
		ht.Equal(t, "Clean, Stop and Clean again", [3]bool{c[0].Clean(), c[1].Stop(), c[0].Clean()}, [3]bool{true, true, false})
		ht.Settle(t, m)
		ht.Equal(t, "late calls", c[2].Clean() || c[2].Stop() || refs.Cleaner{}.Clean(), false)
		ht.Equal(t, "calls", calls, [3]int{1, 0, 1})
		ht.Equal(t, "WeakBytes", m.Heap().Stats().WeakBytes, 0)
	})
}

// busy is a collector whose concurrent step outlasts its heap.
type busy struct {
	collector.Collector
	started, finish chan struct{}
}

func (b *busy) Step() collector.Progress {
	close(b.started)
	<-b.finish
	return collector.Idle
}

func TestCleanersAreAwaitedWhileACollectorWindsDown(t *testing.T) {
	c, ran := &busy{markcompact.New(), make(chan struct{}), make(chan struct{})}, false
	defer close(c.finish)
	h := ht.Open(t, c, heap.StallTimeout(time.Millisecond))
	ht.Run(t, h, func(m *heap.Mutator) {
		refs.AddCleaner(m, m.Keep(ht.Box(m, 0)), func() { ran = true })
		m.Collect()
	})
	<-c.started
	h.Close()
	ht.Equal(t, "the wait's result", h.AwaitCallbacks(t.Context()), nil)
	ht.Equal(t, "whether the cleaner ran", ran, true)
}

func TestCloseRunsCleanersButNotFinalizers(t *testing.T) {
	ht.EachHeap(t, func(t *testing.T, h *heap.Heap) {
		var ran []string
		ht.Run(t, h, func(m *heap.Mutator) {
			for name, add := range callbackKinds {
				add(m, m.Keep(ht.Box(m, 0)), func() { ran = append(ran, name) })
			}
		})
		h.Close()
		ht.Equal(t, "the wait's result", h.AwaitCallbacks(t.Context()), nil)
		ht.Equal(t, "what ran", strings.Join(ran, " "), "cleaner")
	})
}
