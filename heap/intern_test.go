package heap_test

import (
	"fmt"
	"testing"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
)

var symbolName = heap.Record("SymbolName", heap.Words("hash"), heap.ByteTail())

func TestInternedStringsAreUniqueWhileTheyLive(t *testing.T) {
	const n = 500
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		for range 2 {
			spawn(h, "interner", func(m *heap.Mutator) {
				kept := m.Keep(m.NewArray(vector, n))
				for i := range n {
					m.Store(kept, i, m.Intern(m.NewString(symbolName, fmt.Sprint(i))))
					m.InternString(symbolName, fmt.Sprint("dropped", i))
					churn(m, 4*heap.KiB)
				}
				for i := range n {
					if s := m.InternString(symbolName, fmt.Sprint(i)); !m.Same(s, m.Load(kept, i)) || m.StringOf(s) != fmt.Sprint(i) {
						t.Errorf("string %d has a twin, or has changed", i)
					}
				}
				if s := m.InternString(octets, "0"); m.Same(s, m.Load(kept, 0)) {
					t.Error("strings of two types were merged")
				}
			})
		}
		wantError(t, h.Wait(), nil)
		mutate(t, h, func(m *heap.Mutator) {
			wantError(t, try(m, func() { m.Intern(m.New(pair)) }), heap.ErrWrongType)
			wantError(t, try(m, func() { m.InternString(pair, "") }), heap.ErrBadType)
			m.Collect()
		})
		if s := h.Stats(); s.Used != 0 || s.WeakBytes != 0 {
			t.Errorf("%d bytes of objects and %d of entries are left", s.Used, s.WeakBytes)
		}
	}, heap.MaxSize(heap.MiB))
}

func TestYoungCollectionDropsInternedStrings(t *testing.T) {
	h := open(t, generational.New())
	mutate(t, h, func(m *heap.Mutator) {
		own := m.Keep(m.NewString(octets, "kept"))
		m.InternString(octets, "dropped")
		if !m.Same(m.Intern(own), own) {
			t.Error("the first string to be interned was copied")
		}
		before := h.Stats().WeakBytes
		if m.CollectYoung(); h.Stats().WeakBytes != before/2 {
			t.Errorf("entries took %d bytes, and now %d", before, h.Stats().WeakBytes)
		}
	})
}

func BenchmarkInternString(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			mutate(b, open(b, generational.New()), func(m *heap.Mutator) {
				names := make([]string, n)
				for i := range names {
					names[i] = fmt.Sprint("name", i)
					m.Keep(m.InternString(octets, names[i]))
				}
				for i := 0; b.Loop(); i++ {
					m.InternString(octets, names[i%n])
				}
			})
		})
	}
}
