package refs_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"weak"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	ht "github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/refs"
)

func bench(b *testing.B, name string, fn func(*testing.B, *heap.Mutator)) {
	b.Run(name, func(b *testing.B) {
		ht.Run(b, ht.Open(b, immix.New(), heap.MaxSize(256*heap.MiB)), func(m *heap.Mutator) { fn(b, m) })
	})
}

// Each operation makes an object that dies at once, and watches it.
func BenchmarkWatch(b *testing.B) {
	bench(b, "weak", func(b *testing.B, m *heap.Mutator) {
		for b.Loop() {
			refs.Get(m, refs.NewWeak(m, m.New(pair)))
		}
	})
	b.Run("Go weak", func(b *testing.B) {
		for b.Loop() {
			weak.Make(new([2]*int)).Value()
		}
	})
	for name, add := range callbackKinds {
		bench(b, name, func(b *testing.B, m *heap.Mutator) {
			for range b.N {
				add(m, m.New(pair), func() {})
			}
			ht.Settle(b, m)
		})
	}
	b.Run("Go cleanup", func(b *testing.B) {
		for b.Loop() {
			runtime.AddCleanup(new([2]*int), func(int) {}, 0)
		}
	})
}

func BenchmarkTables(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		bench(b, fmt.Sprint("collect a chain/", n), func(b *testing.B, m *heap.Mutator) {
			for chain(m, rand.New(rand.NewPCG(1, 2)).Perm(n)); b.Loop(); {
				m.Collect()
			}
		})
		bench(b, fmt.Sprint("weak map/", n), func(b *testing.B, m *heap.Mutator) {
			table, keys := refs.WeakMap(m.Keep(refs.NewWeakMap(m))), m.Keep(m.NewArray(ht.Array, n))
			for i := range n {
				m.Store(keys, i, m.New(pair))
				table.Set(m, m.Load(keys, i), keys)
			}
			for i := 0; b.Loop(); i++ {
				table.Get(m, m.Load(keys, i%n))
			}
		})
		bench(b, fmt.Sprint("soft cache/", n), func(b *testing.B, m *heap.Mutator) {
			cache := refs.NewSoftCache[int](m)
			for i := 0; b.Loop(); i++ {
				if _, ok := cache.Get(m, i%n); !ok {
					cache.Set(m, i%n, m.New(pair))
				}
			}
		})
	}
}
