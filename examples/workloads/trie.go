package workloads

import "github.com/gckit-go/gckit/heap"

var boxedFloat = heap.Record("Float", heap.Words("value"))

const (
	trieBits     = 4
	trieWidth    = 1 << trieBits
	trieLevels   = 5
	trieVersions = 64
)

// trie updates a persistent vector by copying paths, as functional languages
// do, and reads from its recent versions. Old objects are never written.
func trie(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	keys := 1 << (trieBits * trieLevels) >> shrink
	versions := m.Keep(m.NewArray(refArray, trieVersions))
	for step := range 4_000_000 >> shrink {
		value := m.New(boxedFloat)
		m.SetFloat(value, 0, float64(step))
		root := trieSet(m, m.Load(versions, step%trieVersions), trieLevels-1, r.below(keys), value)
		m.Store(versions, (step+1)%trieVersions, root)

		n, key := m.Load(versions, r.below(trieVersions)), r.below(keys)
		for level := trieLevels - 1; level >= 0 && !n.IsNil(); level-- {
			n = m.Load(n, key>>(level*trieBits)%trieWidth)
		}
		if !n.IsNil() {
			h.mix(uint64(m.Float(n, 0)))
		}
	}
	return uint64(h)
}

func trieSet(m *heap.Mutator, node heap.Ref, level, key int, value heap.Ref) heap.Ref {
	i := key >> (level * trieBits) % trieWidth
	m.Push(node)
	if level > 0 {
		child := heap.Nil
		if !node.IsNil() {
			child = m.Load(node, i)
		}
		value = trieSet(m, child, level-1, key, value)
	}
	node = m.Pop()
	m.Push(value)
	if node.IsNil() {
		node = m.NewArray(refArray, trieWidth)
	} else {
		node = m.Clone(node)
	}
	m.Store(node, i, m.Pop())
	return node
}
