package workloads

import "github.com/gckit-go/gckit/heap"

var treeNode = heap.Record("TreeNode", heap.Slots("left", "right"))

func bintrees(m *heap.Mutator, shrink int) uint64 {
	maxDepth := 20 - shrink
	h := basis
	h.mix(countNodes(m, buildTree(m, maxDepth+1)))
	longLived := m.Keep(buildTree(m, maxDepth))
	for depth := 4; depth <= maxDepth; depth += 2 {
		var total uint64
		for range 1 << (maxDepth + 3 - depth) {
			total += countNodes(m, buildTree(m, depth))
		}
		h.mix(total)
	}
	h.mix(countNodes(m, longLived))
	return uint64(h)
}

func buildTree(m *heap.Mutator, depth int) heap.Ref {
	if depth == 0 {
		return m.New(treeNode)
	}
	m.Push(buildTree(m, depth-1))
	r := buildTree(m, depth-1)
	return m.New(treeNode, m.Pop(), r)
}

func countNodes(m *heap.Mutator, n heap.Ref) uint64 {
	l := m.Load(n, left)
	if l.IsNil() {
		return 1
	}
	return 1 + countNodes(m, l) + countNodes(m, m.Load(n, right))
}
