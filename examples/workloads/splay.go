package workloads

import "github.com/gckit-go/gckit/heap"

var (
	splayNode = heap.Record("SplayNode", heap.Slots("left", "right", "payload", "key"))
	payload   = heap.Record("Payload", heap.Slots("left", "right", "nums", "tag"))
	intArray  = heap.Array("int[]")
)

const (
	splayPayload, splayKey  = 2, 3
	payloadNums, payloadTag = 2, 3
	numsLen                 = 10
)

type splayTree struct {
	m      *heap.Mutator
	root   heap.Local
	header heap.Ref
}

func splay(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	tree := splayTree{m, m.NewLocal(heap.Nil), m.Keep(m.New(splayNode))}
	for range 32_000 >> shrink {
		tree.insert(&r)
	}
	for range 500_000 >> shrink {
		tree.insert(&r)
		n := tree.remove(r.below(1 << 30))
		h.mix(probePayload(m, m.Load(n, splayPayload), m.Load(n, splayKey).Int()))
	}
	tree.walk(tree.root.Get(m), &h)
	return uint64(h)
}

func newPayload(m *heap.Mutator, depth, tag int) heap.Ref {
	if depth == 0 {
		nums := m.NewArray(intArray, numsLen)
		for i := range numsLen {
			m.Store(nums, i, heap.Int(tag+i))
		}
		return m.New(payload, heap.Nil, heap.Nil, nums, heap.Int(tag))
	}
	m.Push(newPayload(m, depth-1, 2*tag))
	r := newPayload(m, depth-1, 2*tag+1)
	return m.New(payload, m.Pop(), r, heap.Nil, heap.Int(tag))
}

func probePayload(m *heap.Mutator, p heap.Ref, bits int) (sum uint64) {
	for ; ; bits >>= 1 {
		sum += uint64(m.Load(p, payloadTag).Int())
		if nums := m.Load(p, payloadNums); !nums.IsNil() {
			return sum + uint64(m.Load(nums, bits%numsLen).Int())
		}
		p = m.Load(p, bits&1)
	}
}

func sumPayload(m *heap.Mutator, p heap.Ref) uint64 {
	sum := uint64(m.Load(p, payloadTag).Int())
	nums := m.Load(p, payloadNums)
	if nums.IsNil() {
		return sum + sumPayload(m, m.Load(p, left)) + sumPayload(m, m.Load(p, right))
	}
	for i := range numsLen {
		sum += uint64(m.Load(nums, i).Int())
	}
	return sum
}

// splay is the top-down splay. It returns the new root of t.
func (tree *splayTree) splay(t heap.Ref, key int) heap.Ref {
	m := tree.m
	l, r := tree.header, tree.header
	for {
		if here := m.Load(t, splayKey).Int(); key < here {
			y := m.Load(t, left)
			if !y.IsNil() && key < m.Load(y, splayKey).Int() {
				m.Store(t, left, m.Load(y, right))
				m.Store(y, right, t)
				t, y = y, m.Load(y, left)
			}
			if y.IsNil() {
				break
			}
			m.Store(r, left, t)
			r, t = t, y
		} else if key > here {
			y := m.Load(t, right)
			if !y.IsNil() && key > m.Load(y, splayKey).Int() {
				m.Store(t, right, m.Load(y, left))
				m.Store(y, left, t)
				t, y = y, m.Load(y, right)
			}
			if y.IsNil() {
				break
			}
			m.Store(l, right, t)
			l, t = t, y
		} else {
			break
		}
	}
	m.Store(l, right, m.Load(t, left))
	m.Store(r, left, m.Load(t, right))
	m.Store(t, left, m.Load(tree.header, right))
	m.Store(t, right, m.Load(tree.header, left))
	m.Store(tree.header, left, heap.Nil)
	m.Store(tree.header, right, heap.Nil)
	return t
}

// insert adds a node with a new random key, and makes it the root.
func (tree *splayTree) insert(r *random) {
	m := tree.m
	key := r.below(1 << 30)
	for root := tree.root.Get(m); !root.IsNil(); key = r.below(1 << 30) {
		root = tree.splay(root, key)
		if tree.root.Set(m, root); m.Load(root, splayKey).Int() != key {
			break
		}
	}
	n := m.New(splayNode, heap.Nil, heap.Nil, newPayload(m, 4, key>>6), heap.Int(key))
	if root := tree.root.Get(m); !root.IsNil() {
		inner, outer := right, left
		if key < m.Load(root, splayKey).Int() {
			inner, outer = left, right
		}
		m.Store(n, inner, m.Load(root, inner))
		m.Store(n, outer, root)
		m.Store(root, inner, heap.Nil)
	}
	tree.root.Set(m, n)
}

// remove takes out the node that splaying for key brings to the root.
func (tree *splayTree) remove(key int) heap.Ref {
	m := tree.m
	n := tree.splay(tree.root.Get(m), key)
	root := m.Load(n, right)
	if l := m.Load(n, left); !l.IsNil() {
		root = tree.splay(l, m.Load(n, splayKey).Int())
		m.Store(root, right, m.Load(n, right))
	}
	tree.root.Set(m, root)
	return n
}

func (tree *splayTree) walk(n heap.Ref, h *checksum) {
	for m := tree.m; !n.IsNil(); n = m.Load(n, right) {
		tree.walk(m.Load(n, left), h)
		h.mix(uint64(m.Load(n, splayKey).Int()) + sumPayload(m, m.Load(n, splayPayload)))
	}
}
