package workloads

import "github.com/gckit-go/gckit/heap"

var cacheEntry = heap.Record("Entry", heap.Slots("chain", "prev", "next", "value", "key"))

const (
	entryChain = iota
	entryPrev
	entryNext
	entryValue
	entryKey

	entryCost = 64
)

type lruCache struct {
	m       *heap.Mutator
	buckets heap.Ref
	head    heap.Ref // the list's sentinel; the newest entry follows it
	shift   int
	used    int
}

func lru(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	c := lruCache{m: m, buckets: m.Keep(m.NewArray(refArray, 1<<19>>shrink)), head: m.Keep(m.New(cacheEntry)), shift: 13 + shrink}
	m.Store(c.head, entryPrev, c.head)
	m.Store(c.head, entryNext, c.head)
	for phase := range 8 {
		base := 16 << (phase % 4)
		for range 500_000 >> shrink {
			key := r.below(r.below(1<<20>>shrink) + 1)
			b := c.bucket(key)
			e := m.Load(c.buckets, b)
			for !e.IsNil() && m.Load(e, entryKey).Int() != key {
				e = m.Load(e, entryChain)
			}
			if e.IsNil() {
				value, n := newValue(m, &r, base)
				e = m.New(cacheEntry, m.Load(c.buckets, b), heap.Nil, heap.Nil, value, heap.Int(key))
				m.Store(c.buckets, b, e)
				c.used += entryCost + n
			} else {
				old := m.Load(e, entryValue)
				was := m.Len(old)
				h.mix(uint64(was<<8 + int(m.Byte(old, (was-1)&^15))))
				c.unlink(e)
				if r.below(2) == 0 {
					m.Push(e)
					value, n := newValue(m, &r, base)
					e = m.Pop()
					m.Store(e, entryValue, value)
					c.used += n - was
				}
			}
			c.pushFront(e)
			for c.used > 56<<20>>shrink {
				c.evict()
			}
		}
	}
	for e := m.Load(c.head, entryNext); !m.Same(e, c.head); e = m.Load(e, entryNext) {
		sum, value := uint64(m.Load(e, entryKey).Int()), m.Load(e, entryValue)
		for i, n := 0, m.Len(value); i < n; i += 16 {
			sum += uint64(m.Byte(value, i))
		}
		h.mix(sum)
	}
	return uint64(h)
}

func newValue(m *heap.Mutator, r *random, base int) (value heap.Ref, n int) {
	if r.below(64) == 0 {
		n = 1024 + r.below(3072)
	} else {
		n = base + r.below(3*base)
	}
	value = m.NewArray(byteArray, n)
	first := r.below(256)
	for i := 0; i < n; i += 16 {
		m.SetByte(value, i, byte(first+i/16))
	}
	return value, n
}

func (c *lruCache) bucket(key int) int { return int(uint32(key) * 0x9E3779B1 >> c.shift) }

func (c *lruCache) unlink(e heap.Ref) {
	m := c.m
	prev, next := m.Load(e, entryPrev), m.Load(e, entryNext)
	m.Store(prev, entryNext, next)
	m.Store(next, entryPrev, prev)
}

func (c *lruCache) pushFront(e heap.Ref) {
	m := c.m
	first := m.Load(c.head, entryNext)
	m.Store(e, entryPrev, c.head)
	m.Store(e, entryNext, first)
	m.Store(first, entryPrev, e)
	m.Store(c.head, entryNext, e)
}

func (c *lruCache) evict() {
	m := c.m
	e := m.Load(c.head, entryPrev)
	c.unlink(e)
	holder, link := c.buckets, c.bucket(m.Load(e, entryKey).Int())
	for next := m.Load(holder, link); !m.Same(next, e); next = m.Load(holder, link) {
		holder, link = next, entryChain
	}
	m.Store(holder, link, m.Load(e, entryChain))
	m.Store(e, entryChain, heap.Nil)
	m.Store(e, entryPrev, heap.Nil)
	m.Store(e, entryNext, heap.Nil)
	c.used -= entryCost + m.Len(m.Load(e, entryValue))
}
