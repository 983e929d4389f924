package workloads

import (
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
)

var (
	cacheItem = heap.Record("Item", heap.Slots("data", "serial"))
	weakArray = heap.WeakArray("WeakSlot[]")
)

const (
	itemData = iota
	itemSerial
)

// weakTable is weak slots, which the specification allows, or an array of
// weak reference objects, which is what Java and Go have.
type weakTable struct {
	array   heap.Ref
	objects bool
}

func (t weakTable) set(m *heap.Mutator, i int, item heap.Ref) {
	if t.objects {
		item = refs.NewWeak(m, item)
	}
	m.Store(t.array, i, item)
}

func (t weakTable) get(m *heap.Mutator, i int) heap.Ref {
	if t.objects {
		return refs.Get(m, m.Load(t.array, i))
	}
	return m.Load(t.array, i)
}

func weakcache(m *heap.Mutator, shrink int) uint64 {
	return runWeakCache(m, shrink, weakTable{array: m.Keep(m.NewArray(weakArray, 1<<20>>shrink))})
}

func weakrefs(m *heap.Mutator, shrink int) uint64 {
	return runWeakCache(m, shrink, weakTable{m.Keep(m.NewArray(refArray, 1<<20>>shrink)), true})
}

func runWeakCache(m *heap.Mutator, shrink int, table weakTable) uint64 {
	r, h := seed, basis
	held, known := 1<<17>>shrink, m.Len(table.array)
	window := m.Keep(m.NewArray(refArray, held))
	var bad uint64
	for step := range 4_000_000 >> shrink {
		n := 64 + r.below(448)
		data := m.NewArray(byteArray, n)
		m.SetByte(data, 0, byte(r.below(256)))
		m.SetByte(data, n-1, byte(step))
		item := m.New(cacheItem, data, heap.Int(step))
		m.Store(window, step&(held-1), item)
		table.set(m, step&(known-1), item)

		age := r.below(min(step+1, known))
		serial := step - age
		got := table.get(m, serial&(known-1))
		switch {
		case age >= held:
			if !got.IsNil() && !intact(m, got, serial) {
				bad++
			}
		case m.Same(got, m.Load(window, serial&(held-1))) && intact(m, got, serial):
			data := m.Load(got, itemData)
			h.mix(uint64(m.Len(data)<<8 + int(m.Byte(data, 0))))
		default:
			bad++
		}
	}
	for i := range held {
		item := m.Load(window, i)
		serial := m.Load(item, itemSerial).Int()
		if !m.Same(table.get(m, serial&(known-1)), item) {
			bad++
		}
		h.mix(uint64(serial)<<8 + uint64(m.Byte(m.Load(item, itemData), 0)))
	}
	h.mix(bad)
	return uint64(h)
}

// intact reports whether item is the one that was made at step serial.
func intact(m *heap.Mutator, item heap.Ref, serial int) bool {
	data := m.Load(item, itemData)
	return m.Load(item, itemSerial).Int() == serial && m.Byte(data, m.Len(data)-1) == byte(serial)
}
