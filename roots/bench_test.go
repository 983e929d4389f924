package roots_test

import (
	"fmt"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	ht "github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/roots"
)

func bench(b *testing.B, name string, fn func(*testing.B, *heap.Mutator, heap.Ref)) {
	b.Run(name, func(b *testing.B) {
		ht.Run(b, ht.Open(b, immix.New()), func(m *heap.Mutator) { fn(b, m, m.Keep(ht.Box(m, 1))) })
	})
}

func BenchmarkRoots(b *testing.B) {
	bench(b, "new handle", func(b *testing.B, m *heap.Mutator, r heap.Ref) {
		for b.Loop() {
			roots.NewHandle(m, r).Release()
		}
	})
	bench(b, "handle", func(b *testing.B, m *heap.Mutator, r heap.Ref) {
		for h := roots.NewHandle(m, r); b.Loop(); {
			h.Get(m)
		}
	})
	bench(b, "static", func(b *testing.B, m *heap.Mutator, r heap.Ref) {
		for lastResult.Set(m, r); b.Loop(); {
			lastResult.Get(m)
		}
	})
	bench(b, "switch and back", func(b *testing.B, m *heap.Mutator, _ heap.Ref) {
		for s := roots.NewStack(m); b.Loop(); {
			roots.Switch(m, roots.Switch(m, s))
		}
	})
}

// Each operation fills a container and reads it back.
func BenchmarkContainers(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		bench(b, fmt.Sprint("slice/", n), func(b *testing.B, m *heap.Mutator, r heap.Ref) {
			for b.Loop() {
				s := roots.NewSlice(m)
				for range n {
					s.Get(m, s.Append(m, r))
				}
				s.Release()
			}
		})
		b.Run(fmt.Sprint("Go slice/", n), func(b *testing.B) {
			for b.Loop() {
				s := []*int{&n}
				for i := range n {
					s = append(s, s[i])
				}
			}
		})
		bench(b, fmt.Sprint("map/", n), func(b *testing.B, m *heap.Mutator, r heap.Ref) {
			for b.Loop() {
				table := roots.NewMap[int](m)
				for i := range n {
					table.Set(m, i, r)
					table.Get(m, i)
				}
				table.Release()
			}
		})
		b.Run(fmt.Sprint("Go map/", n), func(b *testing.B) {
			for b.Loop() {
				table := map[int]*int{0: &n}
				for i := range n {
					table[i+1] = table[i]
				}
			}
		})
	}
}
