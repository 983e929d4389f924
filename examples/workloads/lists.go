package workloads

import "github.com/gckit-go/gckit/heap"

var listCell = heap.Record("Cell", heap.Slots("item", "next"))

const (
	cellItem = iota
	cellNext
)

// lists radix-sorts a long linked list again and again, building new cells on
// each pass. A list gives a parallel tracer nothing to share, and every cell
// lives for exactly one pass.
func lists(m *heap.Mutator, shrink int) uint64 {
	const buckets = 4
	r, h := seed, basis
	list := m.NewLocal(heap.Nil)
	for range 3_000_000 >> shrink {
		list.Set(m, m.New(listCell, heap.Int(r.below(1<<30)), list.Get(m)))
	}
	piles := m.Keep(m.NewArray(refArray, buckets))
	for shift := 0; shift < 30; shift += 2 {
		for cell := list.Get(m); !cell.IsNil(); cell = list.Get(m) {
			item := m.Load(cell, cellItem)
			list.Set(m, m.Load(cell, cellNext))
			b := item.Int() >> shift % buckets
			m.Store(piles, b, m.New(listCell, item, m.Load(piles, b)))
		}
		for b := buckets - 1; b >= 0; b-- {
			for cell := m.Load(piles, b); !cell.IsNil(); cell = m.Load(piles, b) {
				m.Store(piles, b, m.Load(cell, cellNext))
				list.Set(m, m.New(listCell, m.Load(cell, cellItem), list.Get(m)))
			}
		}
	}
	for cell := list.Get(m); !cell.IsNil(); cell = m.Load(cell, cellNext) {
		h.mix(uint64(m.Load(cell, cellItem).Int()))
	}
	return uint64(h)
}
