package workloads

import "github.com/gckit-go/gckit/heap"

var graphNode = heap.Record("GraphNode", heap.Slots("e0", "e1", "e2", "e3", "id", "val"))

const (
	graphEdges        = 4
	graphID, graphVal = 4, 5
	graphNotes        = 1024
)

func graph(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	nodes := 600_000 >> shrink
	table := m.Keep(m.NewArray(refArray, nodes))
	for i := range nodes {
		m.Store(table, i, m.New(graphNode, heap.Nil, heap.Nil, heap.Nil, heap.Nil, heap.Int(i), heap.Int(r.below(1<<30))))
	}
	for i := range nodes {
		n := m.Load(table, i)
		for k := range graphEdges {
			m.Store(n, k, m.Load(table, r.below(nodes)))
		}
	}
	notes := m.Keep(m.NewArray(refArray, graphNotes))
	for step := range 4_000_000 >> shrink {
		id := r.below(nodes)
		old := m.Load(table, id)
		a, b := m.Load(table, r.below(nodes)), m.Load(table, r.below(nodes))
		val := (m.Load(old, graphVal).Int() + step) % (1 << 30)
		n := m.New(graphNode, m.Load(old, 1), m.Load(old, 2), a, b, heap.Int(id), heap.Int(val))
		old = m.Load(table, id)
		for k := range graphEdges {
			m.Store(old, k, heap.Nil)
		}
		m.Store(table, id, n)
		m.Store(m.Load(table, r.below(nodes)), step%graphEdges, n)

		note := m.NewArray(byteArray, 112)
		m.SetByte(note, 0, byte(id))
		m.Store(notes, step%graphNotes, note)

		if step%16 == 0 {
			first := m.Byte(m.Load(notes, step%graphNotes/2), 0)
			h.mix(uint64(first) + walkGraph(m, table, m.Load(table, id)))
		}
	}
	for i := range nodes {
		n := m.Load(table, i)
		sum := uint64(m.Load(n, graphVal).Int())
		for k := range graphEdges {
			sum += uint64(m.Load(m.Load(n, k), graphVal).Int())
		}
		h.mix(sum)
	}
	return uint64(h)
}

// walkGraph follows four edges, going on from the successor of a replaced node.
func walkGraph(m *heap.Mutator, table, n heap.Ref) (sum uint64) {
	for k := range graphEdges {
		if n = m.Load(n, k); m.Load(n, 0).IsNil() {
			sum += uint64(m.Load(n, graphVal).Int())
			n = m.Load(table, m.Load(n, graphID).Int())
		}
		sum += uint64(m.Load(n, graphVal).Int())
	}
	return sum
}
