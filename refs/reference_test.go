package refs_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	ht "github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/refs"
)

func cleared(m *heap.Mutator, r heap.Ref) bool { return refs.RefersTo(m, r, heap.Nil) }

// testClock is a soft clock that moves only when it is told to.
type testClock struct{ elapsed atomic.Int64 }

func (c *testClock) now() time.Time          { return time.Unix(0, c.elapsed.Load()) }
func (c *testClock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func TestReferencesAreClearedAndEnqueuedOnce(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		q := refs.NewQueue(m)
		target := m.NewLocal(ht.Box(m, 1))
		weak := m.Keep(refs.NewWeak(m, target.Get(m), refs.WithQueue(q), refs.WithPayload(heap.Int(5))))
		payload := ht.Box(m, 6)
		phantom := m.Keep(refs.NewPhantom(m, target.Get(m), q, refs.WithPayload(payload)))
		byHand := m.Keep(refs.NewWeak(m, target.Get(m), refs.WithQueue(q)))
		refs.NewWeak(m, target.Get(m), refs.WithQueue(q)) // unreachable, so never enqueued
		refs.Clear(m, byHand)

		ht.Age(m)
		ht.Equal(t, "the weak target", m.Same(refs.Get(m, weak), target.Get(m)), true)
		ht.Equal(t, "the phantom's target", ht.Unbox(m, refs.Get(m, phantom)), -1)
		ht.Equal(t, "RefersTo", refs.RefersTo(m, phantom, target.Get(m)), true)
		ht.Equal(t, "the queue's length", q.Len(), 0)

		target.Set(m, heap.Nil)
		m.Collect()
		m.Collect()
		ht.Equal(t, "the queue's length", q.Len(), 2)
		ht.Equal(t, "the first payload", refs.Payload(m, q.Poll(m)).Int(), 5)
		ht.Equal(t, "the second payload", ht.Unbox(m, refs.Payload(m, q.Poll(m))), 6)
		ht.Equal(t, "the end of the queue", q.Poll(m).IsNil(), true)
		ht.Equal(t, "cleared", cleared(m, weak) && cleared(m, phantom), true)
	})
}

func TestSoftReferencesAgeByThePreviousCollection(t *testing.T) {
	var clock testClock
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		used := m.Keep(refs.NewSoft(m, ht.Box(m, 1)))
		idle := m.Keep(refs.NewSoft(m, ht.Box(m, 2)))
		weak := m.Keep(refs.NewWeak(m, refs.Get(m, idle)))

		// 15 whole MiB are free, which allows 15 s.
		for _, step := range []time.Duration{15 * time.Second, time.Millisecond} {
			clock.advance(step)
			m.Collect()
			refs.Get(m, used)
			ht.Equal(t, "cleared early", cleared(m, idle) || cleared(m, weak), false)
		}
		m.Collect()
		ht.Equal(t, "cleared when overdue", cleared(m, idle) && cleared(m, weak), true)
		ht.Equal(t, "the used target", ht.Unbox(m, refs.Get(m, used)), 1)
	}, heap.SoftClock(clock.now))
}

func TestSoftReferenceSurvivesOneCollectionAtLifetimeZero(t *testing.T) {
	var clock testClock
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		soft := m.Keep(refs.NewSoft(m, ht.Box(m, 1)))
		for _, want := range []bool{false, true} {
			clock.advance(time.Hour)
			m.Collect()
			ht.Equal(t, "cleared", cleared(m, soft), want)
		}
	}, heap.SoftClock(clock.now), heap.SoftLifetime(0))
}

func TestSoftChainsLastUntilMemoryRunsOut(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		outer := m.Keep(refs.NewSoft(m, m.New(pair, refs.NewSoft(m, ht.Box(m, 2)))))
		m.Collect()
		ht.Equal(t, "the end of the chain", ht.Unbox(m, refs.Get(m, m.Load(refs.Get(m, outer), 0))), 2)
		ht.Fails(t, m, heap.ErrOutOfMemory, func() {
			for {
				m.Keep(m.NewArray(text, 100_000))
			}
		})
		ht.Equal(t, "cleared", cleared(m, outer), true)
	}, heap.MaxSize(2*heap.MiB), heap.SoftLifetime(time.Hour))
}

func TestYoungCollectionClearsOnlyAmongTheYoung(t *testing.T) {
	ht.Run(t, ht.Open(t, generational.New()), func(m *heap.Mutator) {
		old := m.NewLocal(ht.Box(m, 1))
		ht.Age(m)
		toOld := m.Keep(refs.NewWeak(m, old.Get(m)))
		toYoung := m.Keep(refs.NewWeak(m, ht.Box(m, 2)))
		old.Set(m, heap.Nil)
		m.CollectYoung()
		ht.Equal(t, "the old target", ht.Unbox(m, refs.Get(m, toOld)), 1)
		ht.Equal(t, "the young target", ht.Unbox(m, refs.Get(m, toYoung)), -1)
		m.Collect()
		ht.Equal(t, "the old target after a full collection", ht.Unbox(m, refs.Get(m, toOld)), -1)
	})
}

func TestRemoveWaits(t *testing.T) {
	stopped := errors.New("stopped")
	type waiter struct {
		h    *heap.Heap
		q    *refs.Queue
		stop context.CancelCauseFunc
	}
	for name, c := range map[string]struct {
		wake func(waiter)
		want error
	}{
		"for a collection": {func(w waiter) { ht.Run(t, w.h, func(m *heap.Mutator) { m.Collect() }) }, nil},
		"for its context":  {func(w waiter) { w.stop(stopped) }, stopped},
		"for Release":      {func(w waiter) { w.q.Release() }, heap.ErrReleased},
		"for Close":        {func(w waiter) { w.h.Close() }, heap.ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			ht.EachHeap(t, func(t *testing.T, h *heap.Heap) {
				ctx, stop := context.WithCancelCause(t.Context())
				woken := make(chan struct{})
				err := h.Run(func(m *heap.Mutator) error {
					q := refs.NewQueue(m)
					weak := m.Keep(refs.NewWeak(m, ht.Box(m, 1), refs.WithQueue(q)))
					time.AfterFunc(time.Millisecond, func() { c.wake(waiter{h, q, stop}); close(woken) })
					r, err := q.Remove(ctx, m)
					ht.Equal(t, "whether it got the reference", m.Same(r, weak), err == nil)
					return err
				})
				if <-woken; !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
			})
		})
	}
}

func TestDroppedQueueIsReleased(t *testing.T) {
	h := ht.Open(t, immix.New())
	ht.Run(t, h, func(m *heap.Mutator) { refs.NewQueue(m) })
	for h.Stats().RootBytes != 0 {
		runtime.GC()
	}
}

// listener is a collector that notes what mutators revive.
type listener struct {
	collector.Collector
	revived int
}

func (l *listener) NewBarrier() collector.Barrier                { return l }
func (l *listener) BirthFlags(alloc.Address) object.Flags        { return 0 }
func (l *listener) Write(alloc.Address, int, object.Slot)        {}
func (l *listener) WriteRange(alloc.Address, int, []object.Slot) {}
func (l *listener) KeepAlive(alloc.Address)                      { l.revived++ }

func TestWeakReadsReachTheKeepAliveBarrier(t *testing.T) {
	l := &listener{Collector: markcompact.New()}
	ht.Run(t, ht.Open(t, l), func(m *heap.Mutator) {
		key := m.Keep(ht.Box(m, 1))
		weak, e := m.Keep(refs.NewWeak(m, key)), refs.Ephemeron(m.Keep(refs.NewEphemeron(m, key, key)))
		table, cache := refs.WeakMap(m.Keep(refs.NewWeakMap(m))), refs.NewSoftCache[int](m)
		table.Set(m, key, key)
		cache.Set(m, 0, key)
		check := func(name string, want int, read func()) {
			l.revived = 0
			read()
			ht.Equal(t, "the number revived by "+name, l.revived, want)
		}
		check("Get", 1, func() { refs.Get(m, weak) })
		check("RefersTo", 0, func() { refs.RefersTo(m, weak, key) })
		check("an ephemeron", 2, func() { e.Key(m); e.Value(m) })
		check("WeakMap.Get", 1, func() { table.Get(m, key) })
		check("WeakMap.Len", 0, func() { table.Len(m) })
		check("WeakMap.All", 2, func() { table.All(m)(func(_, _ heap.Ref) bool { return true }) })
		check("SoftCache.Get", 1, func() { cache.Get(m, 0) })
	})
}

func TestBadInput(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		box := m.Keep(ht.Box(m, 1))
		table, cache := refs.WeakMap(m.Keep(refs.NewWeakMap(m))), refs.NewSoftCache[int](m)
		stale := ht.Box(m, 2)
		m.Safepoint()
		needTarget := []func(heap.Ref){
			func(r heap.Ref) { refs.NewEphemeron(m, r, box) },
			func(r heap.Ref) { refs.AddCleaner(m, r, func() {}) },
			func(r heap.Ref) { refs.AddFinalizer(m, r, func(refs.Finalized) error { return nil }) },
			func(r heap.Ref) { table.Set(m, r, box) }, func(r heap.Ref) { table.Get(m, r) },
			func(r heap.Ref) { cache.Set(m, 0, r) },
		}
		needOwnType := []func(heap.Ref){
			func(r heap.Ref) { refs.Get(m, r) }, func(r heap.Ref) { refs.Clear(m, r) }, func(r heap.Ref) { refs.Payload(m, r) },
			func(r heap.Ref) { refs.Ephemeron(r).Value(m) }, func(r heap.Ref) { refs.Ephemeron(r).SetValue(m, box) },
			func(r heap.Ref) { refs.WeakMap(r).Len(m) }, func(r heap.Ref) { refs.WeakMap(r).Set(m, box, box) },
		}
		for _, use := range append(needTarget, needOwnType...) {
			ht.Fails(t, m, heap.ErrNil, func() { use(heap.Nil) })
			ht.Fails(t, m, heap.ErrWrongType, func() { use(heap.Int(1)) })
			ht.Fails(t, m, heap.ErrStaleRef, func() { use(stale) })
		}
		for _, use := range needOwnType {
			ht.Fails(t, m, heap.ErrWrongType, func() { use(box) })
		}
		ht.Fails(t, m, heap.ErrStaleRef, func() { refs.NewWeak(m, stale) })
		ht.Fails(t, m, heap.ErrStaleRef, func() { refs.NewSoft(m, box, refs.WithPayload(stale)) })
		ht.Fails(t, m, heap.ErrNil, func() { refs.AddCleaner(m, box, nil) })
		ht.Fails(t, m, heap.ErrNil, func() { refs.AddFinalizer(m, box, nil) })

		q := refs.NewQueue(m)
		ht.Fails(t, m, heap.ErrBadOption, func() { refs.NewPhantom(m, box, q, refs.WithPayload(box)) })
		ht.Run(t, ht.Open(t, immix.New()), func(o *heap.Mutator) {
			ht.Fails(t, o, heap.ErrWrongHeap, func() { q.Poll(o) })
			ht.Fails(t, o, heap.ErrWrongHeap, func() { refs.NewWeak(o, heap.Nil, refs.WithQueue(q)) })
			ht.Fails(t, o, heap.ErrWrongHeap, func() { cache.Get(o, 0) })
		})
		m.Keep(refs.NewPhantom(m, ht.Box(m, 3), q))
		q.Release()
		cache.Release()
		m.Collect()
		for _, q := range []*refs.Queue{q, new(refs.Queue), nil} {
			ht.Fails(t, m, heap.ErrReleased, func() { q.Poll(m) })
			ht.Equal(t, "the length", q.Len(), 0)
		}
		for _, c := range []*refs.SoftCache[int]{cache, new(refs.SoftCache[int]), nil} {
			ht.Fails(t, m, heap.ErrReleased, func() { c.Set(m, 0, box) })
		}
	})
}

func TestSealedObjectsCannotBeForgedOrBroken(t *testing.T) {
	ht.Each(t, func(t *testing.T, m *heap.Mutator) {
		key := m.Keep(ht.Box(m, 1))
		for _, r := range []heap.Ref{m.Keep(refs.NewSoft(m, key)), m.Keep(refs.NewEphemeron(m, key, key)), m.Keep(refs.NewWeakMap(m))} {
			ht.Fails(t, m, heap.ErrBadType, func() { m.Clone(r) })
			ht.Fails(t, m, heap.ErrBadType, func() { m.New(m.TypeOf(r)) })
			ht.Fails(t, m, heap.ErrBadType, func() { m.NewArray(m.TypeOf(r), 1) })
			ht.Fails(t, m, heap.ErrOutOfRange, func() { m.Store(r, m.Len(r), key) })
			ht.Fails(t, m, heap.ErrOutOfRange, func() { m.SetWord(r, 0, 1) })
			ht.Fails(t, m, heap.ErrOutOfRange, func() { m.SetByte(r, 0, 1) })
			ht.Fails(t, m, heap.ErrWrongType, func() { m.Pack(r) })
		}

		// Whatever is stored in a map or its table, each call returns or fails with an error.
		junk := []heap.Ref{
			heap.Nil, heap.Int(-1), heap.Int(heap.MaxInt), key, m.Keep(m.NewArray(text, 9)),
			m.Keep(m.NewArray(ht.Array, 0)), m.Keep(refs.NewEphemeron(m, key, key)),
		}
		for _, value := range junk {
			for part := range 3 {
				table := refs.WeakMap(m.Keep(refs.NewWeakMap(m)))
				table.Set(m, key, key)
				if part < 2 {
					m.Store(heap.Ref(table), part, value)
				}
				for i := 0; part == 2 && i < 8; i++ {
					m.Store(m.Load(heap.Ref(table), 0), i, value)
				}
				_ = m.Try(func() error { table.Get(m, key); table.Len(m); return nil })
				_ = m.Try(func() error { table.Set(m, ht.Box(m, 2), key); return nil })
			}
		}
		m.Collect()
		ht.Equal(t, "the key", ht.Unbox(m, key), 1)
	})
}
