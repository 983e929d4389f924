package trace_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/collector/marksweep"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/machine"
	"github.com/gckit-go/gckit/refs"
)

// A bulk fills a table with objects that a trace has to set aside in great
// numbers, and checks each element after a collection.
type bulk struct {
	fill  func(m *heap.Mutator, table heap.Ref)
	check func(m *heap.Mutator, table heap.Ref, i int) bool
}

var bulks = map[string]bulk{
	"random graph": {
		func(m *heap.Mutator, table heap.Ref) {
			const edges = 7
			n, random := m.Len(table), rand.New(rand.NewPCG(1, 2))
			for i := range n {
				m.Store(table, i, m.NewArray(array, 1+edges, heap.Int(i)))
			}
			for i := range n {
				m.Store(m.Load(table, i), 1, m.Load(table, i*7919%n))
				for edge := 2; edge <= edges; edge++ {
					m.Store(m.Load(table, i), edge, m.Load(table, random.IntN(n)))
				}
			}
		},
		func(m *heap.Mutator, table heap.Ref, i int) bool {
			vertex := m.Load(table, i)
			return m.Load(vertex, 0).Int() == i && m.Same(m.Load(vertex, 1), m.Load(table, i*7919%m.Len(table)))
		},
	},
	"weak references": {
		func(m *heap.Mutator, table heap.Ref) {
			for i := range m.Len(table) {
				m.Store(table, i, refs.NewWeak(m, m.New(node)))
			}
		},
		func(m *heap.Mutator, table heap.Ref, i int) bool { return refs.Get(m, m.Load(table, i)).IsNil() },
	},
	"ephemerons": {
		func(m *heap.Mutator, table heap.Ref) {
			for i := range m.Len(table) {
				m.Store(table, i, refs.NewEphemeron(m, m.New(node), heap.Int(i)))
			}
		},
		func(m *heap.Mutator, table heap.Ref, i int) bool {
			return refs.Ephemeron(m.Load(table, i)).Value(m).IsNil()
		},
	},
}

func TestWorkListsAreSmallBesideTheHeap(t *testing.T) {
	const n = 250_000
	for name, b := range bulks {
		for _, engine := range engines {
			for workers := 1; workers <= 2; workers++ {
				t.Run(fmt.Sprintf("%s/%s/workers=%d", name, engine.name, workers), func(t *testing.T) {
					h := heaptest.Open(t, engine.new(), heap.MinSize(128*n), heap.MaxSize(128*n), heap.Workers(workers))
					heaptest.Run(t, h, func(m *heap.Mutator) {
						table := m.Keep(m.NewArray(array, n))
						b.fill(m, table)
						collectWithin(t, m.Collect, 2*heap.MiB)
						for i := range n {
							if !b.check(m, table, i) {
								t.Fatalf("element %d is wrong", i)
							}
						}
					})
				})
			}
		}
	}
}

func TestWorkListsDoNotGrowWithAList(t *testing.T) {
	const cells = 500_000
	type maker func(m *heap.Mutator, distant heap.Ref, i int) heap.Ref
	elements := map[string]maker{
		"beside its cell": func(m *heap.Mutator, _ heap.Ref, _ int) heap.Ref { return m.New(node) },
		"distant":         func(m *heap.Mutator, distant heap.Ref, i int) heap.Ref { return m.Load(distant, i) },
		"shared":          func(m *heap.Mutator, distant heap.Ref, _ int) heap.Ref { return m.Load(distant, 0) },
	}
	for name, element := range elements {
		for _, engine := range engines {
			t.Run(name+"/"+engine.name, func(t *testing.T) {
				h := heaptest.Open(t, engine.new(), heap.MinSize(128*cells), heap.MaxSize(128*cells), heap.Workers(1))
				heaptest.Run(t, h, func(m *heap.Mutator) {
					list, frame := m.NewLocal(heap.Nil), m.Enter()
					distant := m.Keep(m.NewArray(array, cells))
					for i := range cells {
						m.Store(distant, i, m.New(node))
					}
					for i := range cells {
						first := element(m, distant, i)
						list.Set(m, m.New(node, first, list.Get(m)))
					}
					m.Leave(frame)
					collectWithin(t, m.Collect, 300*heap.KiB)
				})
			})
		}
	}
}

func TestEdgesToAMarkedObjectDoNotPileUp(t *testing.T) {
	const size = 16 * heap.MiB
	h := heaptest.Open(t, marksweep.New(), heap.MinSize(2*size), heap.MaxSize(2*size))
	heaptest.Run(t, h, func(m *heap.Mutator) {
		list, shared := m.NewLocal(heap.Nil), m.Keep(m.New(node))
		for range size / 16 {
			list.Set(m, m.New(node, list.Get(m), shared))
		}
		if taken := goBytesTaken(m.Collect); taken > size/16 {
			t.Errorf("marking a list of %d bytes took %d more for work lists", size, taken)
		}
	})
}

func TestEdgesToASurvivorAreSmallBesideTheHeap(t *testing.T) {
	const n = 2_000_000
	h := heaptest.Open(t, generational.New(), heap.MinSize(16*n), heap.MaxSize(16*n))
	heaptest.Run(t, h, func(m *heap.Mutator) {
		table := m.Keep(m.NewArray(array, n))
		m.Collect()
		young := m.Keep(m.New(node))
		for i := range n {
			m.Store(table, i, young)
		}
		// The first finds the edges, and each later one relies on the last.
		for range 3 {
			collectWithin(t, m.CollectYoung, 2*heap.MiB)
		}
		for i := range n {
			if !m.Same(m.Load(table, i), young) {
				t.Fatalf("slot %d was not updated", i)
			}
		}
	})
}

// collectWithin collects, and checks how much of Go's memory that takes.
func collectWithin(t *testing.T, collect func() heap.Event, limit uint64) {
	t.Helper()
	// Under the race detector a pool drops some of what it is given.
	if taken := goBytesTaken(collect); taken > limit && !machine.RaceDetector {
		t.Errorf("the collection took %d bytes, more than %d", taken, limit)
	}
}

func goBytesTaken(collect func() heap.Event) uint64 {
	// Twice, to empty the pool of packets.
	runtime.GC()
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	collect()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
