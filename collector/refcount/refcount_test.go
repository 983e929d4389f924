package refcount_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/gckit-go/gckit/collector/refcount"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/gckit-go/gckit/refs"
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
