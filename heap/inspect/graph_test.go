package inspect_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/inspect"
	"github.com/gckit-go/gckit/internal/fixture"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/gckit-go/gckit/roots"
)

var vertex = heap.Record("Vertex", heap.Slots("id"), heap.SlotTail())

// distances searches a graph from its starts, leaving out one vertex.
func distances(edges [][]int, starts []int, without int) map[int]int {
	found := map[int]int{}
	for depth := 1; len(starts) > 0; depth++ {
		var next []int
		for _, v := range starts {
			if v != without && found[v] == 0 {
				found[v], next = depth, append(next, edges[v]...)
			}
		}
		starts = next
	}
	return found
}

func snapshotOfGraph(t *testing.T, edges [][]int, starts []int) (*inspect.Snapshot, map[int]inspect.Object) {
	h := fixture.New(t, markcompact.New(), heap.MaxSize(heap.MiB))
	defer h.Close()
	fixture.Run(t, h, func(m *heap.Mutator) {
		var all []heap.Ref
		for v := range edges {
			all = append(all, m.Keep(m.NewArray(vertex, len(edges[v]), heap.Int(v))))
		}
		for v := range edges {
			for i, w := range edges[v] {
				m.Store(all[v], 1+i, all[w])
			}
		}
		for _, v := range starts {
			roots.NewHandle(m, all[v])
		}
	})
	s, objects := take(t, h), map[int]inspect.Object{}
	for o := range s.Objects() {
		var v int
		fmt.Sscan(fieldsOf(o)["id"].Value, &v)
		objects[v] = o
	}
	return s, objects
}

// What an object retains is what cannot be reached without it.
func TestGraphsAgainstTheDefinitions(outer *testing.T) {
	proptest.Check(outer, func(t *rapid.T) {
		// Rapid's own numbers favour small values, which would make shallow graphs.
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range map[bool]int{false: 10, true: 2}[testing.Short()] {
			edges := make([][]int, 1+random.IntN(60))
			for v := range edges {
				for range 1 + random.IntN(3) {
					edges[v] = append(edges[v], (v+len(edges)-1+random.IntN([]int{5, len(edges)}[random.IntN(2)]))%len(edges))
				}
			}
			starts := []int{0, random.IntN(len(edges)), 0}[:1+random.IntN(3)]
			s, objects := snapshotOfGraph(outer, edges, starts)
			live := distances(edges, starts, -1)
			if s.Len() != len(live) {
				t.Fatalf("%d objects of %d, in %v from %v", s.Len(), len(live), edges, starts)
			}
			for v, o := range objects {
				want, sum, rest := int64(0), o.Size(), distances(edges, starts, v)
				for w := range live {
					if rest[w] == 0 {
						want += objects[w].Size()
					}
				}
				for _, child := range o.Dominated() {
					if sum += child.Retained(); child.Dominator() != o {
						t.Fatalf("%v is under %v, but has the dominator %v", child, o, child.Dominator())
					}
				}
				steps := o.Path().Steps
				if o.Retained() != want || sum != want || len(steps) != live[v] || steps[len(steps)-1].Object != o {
					t.Fatalf("%d retains %d, not %d, with the path %v, in %v from %v", v, o.Retained(), want, steps, edges, starts)
				}
				for i, step := range steps[1:] {
					if fieldsOf(steps[i].Object)[step.Field].Target != step.Object {
						t.Fatalf("step %d of %v is not an edge", i, steps)
					}
				}
			}
		}
	})
}

// shapes make n Links, and return the one to hold.
var shapes = map[string]func(m *heap.Mutator, n int) heap.Ref{
	"list": fixture.List,
	// Each vertex points back at the start, which makes simpler algorithms quadratic.
	"comb": func(m *heap.Mutator, n int) heap.Ref {
		head := m.Keep(fixture.List(m, n))
		for link := head; !link.IsNil(); link = m.Load(link, 0) {
			m.Store(link, 1, head)
		}
		return head
	},
	// A chain in shuffled order, and a random edge from each: every step misses the cache.
	"random": func(m *heap.Mutator, n int) heap.Ref {
		random, all := rand.New(rand.NewPCG(1, 2)), m.Keep(m.NewArray(fixture.Table, n))
		for _, i := range random.Perm(n) {
			m.Store(all, i, m.New(fixture.Link))
		}
		for i := range n {
			m.Store(m.Load(all, i), 0, m.Load(all, (i+1)%n))
			m.Store(m.Load(all, i), 1, m.Load(all, random.IntN(n)))
		}
		return m.Load(all, 0)
	},
}

func shapedHeap(t testing.TB, shape string, n int) *heap.Heap {
	size := int64(32*n + heap.MiB)
	h := fixture.New(t, markcompact.New(), heap.MinSize(size), heap.MaxSize(size))
	fixture.Run(t, h, func(m *heap.Mutator) { roots.NewHandle(m, shapes[shape](m, n)) })
	return h
}

func TestDeepGraphs(t *testing.T) {
	const n = 200_000
	for shape := range shapes {
		suspects := take(t, shapedHeap(t, shape, n)).Suspects()
		if len(suspects) != 1 || suspects[0].Retained != 16*n || len(suspects[0].Object.Path().Steps) != 1 {
			t.Errorf("%s: %v", shape, suspects)
		}
	}
}

// Analysis is a snapshot, its dominators, its suspects and their paths.
func BenchmarkAnalysis(b *testing.B) {
	for _, shape := range []string{"list", "comb", "random"} {
		for _, n := range []int{1_000_000, 10_000_000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				h := shapedHeap(b, shape, n)
				b.ReportAllocs()
				for b.Loop() {
					take(b, h).Suspects()[0].Object.Path()
				}
			})
		}
	}
}

func BenchmarkHistogram(b *testing.B) {
	for _, n := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			h := shapedHeap(b, "list", n)
			for b.Loop() {
				_, err := inspect.TakeHistogram(h)
				fixture.Check(b, err)
			}
		})
	}
}
