package refcount_test

import (
	"fmt"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/refcount"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var vector = heap.Array("Vector")

func withoutBackup(t interface{ Fatal(...any) }, fn func(*heap.Mutator)) {
	h, err := heap.New(refcount.New(refcount.WithoutBackup()), heap.MaxSize(64*heap.MiB))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	if err := h.Run(func(m *heap.Mutator) error {
		fn(m)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

// The kit lets a counting pause keep garbage, so it cannot see a count that is
// too high. In a forest, counting alone must be exact.
func TestCountingFreesExactlyWhatDiedInAForest(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		withoutBackup(t, func(m *heap.Mutator) {
			root := m.Keep(m.NewArray(vector, 3))
			var size func(heap.Ref) int64
			size = func(r heap.Ref) int64 {
				total := m.SizeOf(r)
				for i := range m.Len(r) {
					if child := m.Load(r, i); child.IsObject() {
						total += size(child)
					}
				}
				return total
			}
			anySlot := func() (parent heap.Ref, i int) {
				for parent = root; ; parent = m.Load(parent, i) {
					if i = m.Len(parent) - 1 - rapid.IntRange(0, 2).Draw(t, "slot"); m.Load(parent, i).IsNil() || rapid.IntRange(0, 3).Draw(t, "stop") == 3 {
						return parent, i
					}
				}
			}
			for range 100 {
				switch rapid.IntRange(0, 4).Draw(t, "action") {
				case 0, 1:
					child := m.NewArray(vector, rapid.SampledFrom([]int{3, 63, 64, 201}).Draw(t, "length"))
					parent, i := anySlot()
					m.Store(parent, i, child)
				case 2:
					from, i := anySlot()
					moved := m.Load(from, i)
					m.Store(from, i, heap.Nil)
					to, j := anySlot()
					m.Store(to, j, moved)
				case 3:
					parent, i := anySlot()
					m.Copy(parent, i, parent, 0, 1)
					m.Store(parent, 0, heap.Nil)
				default:
					if got, want := m.CollectYoung().Used(), size(root); got != want {
						t.Fatalf("%d bytes are in use, and %d are reachable", got, want)
					}
				}
			}
		})
	})
}

func TestCountingClearsWeakAndPhantomReferences(t *testing.T) {
	withoutBackup(t, func(m *heap.Mutator) {
		queue, target := refs.NewQueue(m), m.NewLocal(m.New(link))
		weak := m.Keep(refs.NewWeak(m, target.Get(m)))
		m.Keep(refs.NewPhantom(m, target.Get(m), queue))
		if m.CollectYoung(); refs.Get(m, weak).IsNil() || queue.Len() != 0 {
			t.Error("references to a rooted object were cleared")
		}
		target.Set(m, heap.Nil)
		if m.CollectYoung(); !refs.Get(m, weak).IsNil() || queue.Len() != 1 {
			t.Error("references to an object with no count were not cleared")
		}
	})
}

func TestAPauseDoesNotVisitWhatHasNotChanged(t *testing.T) {
	withoutBackup(t, func(m *heap.Mutator) {
		list := m.NewLocal(heap.Nil)
		for range 10_000 {
			list.Set(m, m.New(link, list.Get(m)))
		}
		m.CollectYoung()
		list.Set(m, m.New(link, list.Get(m)))
		if e := m.CollectYoung(); e.Kind != refcount.Counting || e.Marked != 16 {
			t.Errorf("a %s pause counted %d bytes, want one link", e.Kind, e.Marked)
		}
	})
}

// withTable runs fn in a 4 MiB heap, with a counted table of 30,000 links whose
// stores would fill the logs several times over.
func withTable(t *testing.T, fn func(m *heap.Mutator, table heap.Ref)) {
	h := heaptest.Open(t, refcount.New(), heap.MaxSize(4*heap.MiB), heap.Verify(), heap.Poison())
	heaptest.Run(t, h, func(m *heap.Mutator) {
		table := m.Keep(m.NewArray(vector, 30_000))
		for i := range m.Len(table) {
			m.Store(table, i, m.New(link))
		}
		m.Collect()
		fn(m, table)
	})
}

func TestFillingLogsBringPausesForward(t *testing.T) {
	withTable(t, func(m *heap.Mutator, table heap.Ref) {
		before := m.Heap().Stats()
		for i := range m.Len(table) {
			child := m.NewArray(vector, 10)
			m.Store(m.Load(table, i), 0, child)
			m.Store(m.Load(table, i), 0, heap.Nil)
		}
		after := m.Heap().Stats()
		if after.Collections < before.Collections+3 || after.FullCollections != before.FullCollections {
			t.Errorf("%d pauses of which %d traced, want several and none",
				after.Collections-before.Collections, after.FullCollections-before.FullCollections)
		}
	})
}

func TestOverflowingLogsLeadToATraceAndExactCounts(t *testing.T) {
	withTable(t, func(m *heap.Mutator, table heap.Ref) {
		for i := 0; i < m.Len(table); i += 2 {
			m.Store(m.Load(table, i), 0, m.Load(table, i+1))
			m.Store(table, i+1, heap.Nil)
		}
		traced := m.CollectYoung()
		heaptest.Equal(t, "the pause after the overflow", traced.Kind, collector.FullCollection)
		m.Store(table, 0, heap.Nil)
		counted := m.CollectYoung()
		heaptest.Equal(t, "the next pause", counted.Kind, refcount.Counting)
		heaptest.Equal(t, "the bytes that it freed", traced.Used()-counted.Used(), 2*16)
	})
}

// refusing tells of the first request that its collector refuses.
type refusing struct {
	collector.Collector
	collector.Barriers
	refused func()
}

func (r *refusing) Allocate(want alloc.Request) alloc.Grant {
	grant := r.Collector.Allocate(want)
	if grant.Size() == 0 {
		r.refused()
	}
	return grant
}

func TestAnEarlyPauseIsSkippedIfTheLogsOverflowBeforeIt(t *testing.T) {
	c := refcount.New()
	watched := &refusing{c, c.(collector.Barriers), func() {}}
	h := heaptest.Open(t, watched, heap.MaxSize(4*heap.MiB), heap.Verify(), heap.Poison())
	heaptest.Run(t, h, func(m *heap.Mutator) {
		shared := roots.NewHandle(m, m.NewArray(vector, 100_000))
		m.Collect()
		ready, refused := make(chan struct{}), make(chan struct{})
		watched.refused = sync.OnceFunc(func() { close(refused) })
		writer := h.Go("writer", func(m *heap.Mutator) error {
			table := shared.Get(m)
			for i := range m.Len(table) {
				if m.Store(table, i, heap.Int(i)); i == 10_000 { // the logs are over half full
					close(ready)
					<-refused
				}
			}
			return nil
		})
		m.Blocking(func() { <-ready })
		m.NewArray(vector, 50_000)
		heaptest.Equal(t, "the early pause", h.Stats().Last.Outcome, collector.Skipped)
		heaptest.Equal(t, "the writer's error", m.Join(writer), nil)
		heaptest.Equal(t, "the next pause", m.CollectYoung().Kind, collector.FullCollection)
	})
}

func TestOnlyADeepWorkListLeadsToATrace(t *testing.T) {
	for want, rest := range map[collector.Kind]int{collector.FullCollection: 0, refcount.Counting: 1} {
		withTable(t, func(m *heap.Mutator, table heap.Ref) {
			// A list linked through its first slot leaves each second one waiting.
			list := m.NewLocal(heap.Nil)
			for range 20_000 {
				node := m.NewArray(vector, 2)
				m.Store(node, rest, list.Get(m))
				m.Store(node, 1-rest, table)
				list.Set(m, node)
			}
			e := m.CollectYoung()
			heaptest.Equal(t, "the pause", e.Kind, want)
			heaptest.Equal(t, "the bytes that it freed", e.Freed(), 0)
		})
	}
}

// A pause after a few stores should cost the same whatever is live.
func BenchmarkCountingPause(b *testing.B) {
	for _, live := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("live=", live), func(b *testing.B) {
			withoutBackup(b, func(m *heap.Mutator) {
				table := m.Keep(m.NewArray(vector, live))
				for i := range live {
					m.Store(table, i, m.New(link))
				}
				m.CollectYoung()
				for i := 0; b.Loop(); {
					for range 100 {
						i = (i + 7919) % live
						m.Store(table, i, m.New(link))
					}
					m.CollectYoung()
				}
			})
		})
	}
}
