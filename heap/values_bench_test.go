package heap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	ht "github.com/gckit-go/gckit/internal/heaptest"
)

func BenchmarkValues(b *testing.B) {
	bench := func(name string, prepare func(*heap.Mutator) heap.Ref, op func(*heap.Mutator, heap.Ref)) {
		b.Run(name, func(b *testing.B) {
			ht.Run(b, ht.Open(b, immix.New()), func(m *heap.Mutator) {
				for r := m.Keep(prepare(m)); b.Loop(); {
					op(m, r)
				}
			})
		})
	}
	newResource := func(m *heap.Mutator) heap.Ref { return resource.New(m, func() {}, 0) }
	bench("box", newResource, func(m *heap.Mutator, _ heap.Ref) { m.Int64(m.NewInt64(1 << 40)) })
	bench("new Go value", newResource, func(m *heap.Mutator, _ heap.Ref) { newResource(m) })
	bench("get Go value", newResource, func(m *heap.Mutator, r heap.Ref) { resource.Get(m, r) })
	bench("new buffer", newResource, func(m *heap.Mutator, _ heap.Ref) { m.NewBuffer(4096) })
	for _, n := range []int{20, 200} {
		s := strings.Repeat("s", n)
		newString := func(m *heap.Mutator) heap.Ref { return m.NewString(octets, s) }
		bench(fmt.Sprint("new string/", n), newString, func(m *heap.Mutator, _ heap.Ref) { newString(m) })
		bench(fmt.Sprint("hash string/", n), newString, func(m *heap.Mutator, r heap.Ref) { m.HashString(r) })
		b.Run(fmt.Sprint("Go string/", n), func(b *testing.B) {
			for b.Loop() {
				s = strings.Clone(s)
			}
		})
	}
	for _, n := range []int{10_000, 100_000} {
		bench(fmt.Sprint("pack and unpack/", n), func(m *heap.Mutator) heap.Ref { return countdown(m, n) },
			func(m *heap.Mutator, r heap.Ref) { m.Unpack(m.Pack(r)) })
	}
}
