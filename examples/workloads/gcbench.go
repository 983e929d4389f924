package workloads

import "github.com/gckit-go/gckit/heap"

var (
	labelledNode = heap.Record("LabelledNode", heap.Slots("depth", "label", "left", "right"))
	floatArray   = heap.WordArray("double[]")
)

const (
	nodeDepth = iota
	nodeLabel
	nodeLeft
	nodeRight
)

func gcbench(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	h.mix(sumNodes(m, bottomUp(m, 20-shrink, 1)))
	longLived := m.Keep(topDown(m, 19-shrink, 1))
	length := 4_000_000 >> shrink
	array := m.Keep(m.NewArray(floatArray, length))
	for i := range length {
		m.SetFloat(array, i, 1/float64(i+1))
	}
	for depth := 4; depth <= 18-shrink; depth += 2 {
		trees := 1 << (22 - shrink - depth)
		for i := range trees {
			h.mix(probeNodes(m, topDown(m, depth, 1+i&255), r.next()))
		}
		for i := range trees {
			h.mix(probeNodes(m, bottomUp(m, depth, 1+i&255), r.next()))
		}
	}
	h.mix(sumNodes(m, longLived))
	var bits uint64
	for i := range length {
		bits += m.Word(array, i)
	}
	h.mix(bits)
	return uint64(h)
}

func topDown(m *heap.Mutator, depth, label int) heap.Ref {
	m.Push(m.New(labelledNode, heap.Int(depth), heap.Int(label)))
	populate(m, m.Peek(0), depth, label)
	return m.Pop()
}

func populate(m *heap.Mutator, n heap.Ref, depth, label int) {
	if depth == 0 {
		return
	}
	m.Push(n)
	l := m.New(labelledNode, heap.Int(depth-1), heap.Int(2*label))
	m.Store(m.Peek(0), nodeLeft, l)
	r := m.New(labelledNode, heap.Int(depth-1), heap.Int(2*label+1))
	n = m.Peek(0)
	m.Store(n, nodeRight, r)
	populate(m, m.Load(n, nodeLeft), depth-1, 2*label)
	populate(m, m.Load(m.Pop(), nodeRight), depth-1, 2*label+1)
}

func bottomUp(m *heap.Mutator, depth, label int) heap.Ref {
	if depth == 0 {
		return m.New(labelledNode, heap.Int(0), heap.Int(label))
	}
	m.Push(bottomUp(m, depth-1, 2*label))
	r := bottomUp(m, depth-1, 2*label+1)
	return m.New(labelledNode, heap.Int(depth), heap.Int(label), m.Pop(), r)
}

func weight(m *heap.Mutator, n heap.Ref) uint64 {
	return uint64(m.Load(n, nodeDepth).Int() + m.Load(n, nodeLabel).Int())
}

func sumNodes(m *heap.Mutator, n heap.Ref) uint64 {
	sum := weight(m, n)
	if l := m.Load(n, nodeLeft); !l.IsNil() {
		sum += sumNodes(m, l) + sumNodes(m, m.Load(n, nodeRight))
	}
	return sum
}

// probeNodes sums along the path that bits selects.
func probeNodes(m *heap.Mutator, n heap.Ref, bits uint64) (sum uint64) {
	for ; !n.IsNil(); bits >>= 1 {
		sum += weight(m, n)
		n = m.Load(n, nodeLeft+int(bits&1))
	}
	return sum
}
