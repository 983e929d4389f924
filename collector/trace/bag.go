package trace

import (
	"math/bits"
	"slices"

	"github.com/gckit-go/gckit/collector/object"
)

const (
	itemBits = 32
	// pageItems is how many consecutive items a packet covers as a bitmap.
	pageItems = packetItems * itemBits
	// leastHeight is how many packets any bag holds as they are.
	leastHeight = 64
)

// bag holds any number of items, and may drop repeats. The zero bag is empty.
//
// It is a stack of packets. That could outgrow the heap, so past a certain
// height items are kept as bits. A bag of addresses then takes at most about 2%
// of the memory that they lie in, and a bag of edges about 4%.
type bag struct {
	top     *packet
	height  int
	highest item // roughly

	// A page is a packet whose items are bits, and whose n is its index here.
	pages []*packet
	// The pages are also a queue, so that each fills up before it is taken.
	first, last *packet
	// open is a page that has left the queue, of which read cells have been taken.
	open *packet
	read uint
}

func (b *bag) empty() bool { return b.top == nil && b.first == nil && b.open == nil }

// tall reports whether the stack is to grow no more. Pages are slow when they
// are sparse, so it may be taller the more of them there could be.
func (b *bag) tall() bool { return b.height >= leastHeight+int(b.highest/pageItems/4) }

func (b *bag) add(it item) {
	if b.top == nil || b.top.n == packetItems {
		b.makeRoom(it)
	}
	b.top.push(it)
}

func (b *bag) makeRoom(next item) {
	if b.highest = max(b.highest, next); b.tall() {
		b.addBits(b.top.take(packetItems))
	} else {
		b.putBeneath(emptyPacket(), 0)
	}
}

// put adds the items of a packet, which it takes over.
func (b *bag) put(p *packet) {
	if p.n > 0 {
		b.highest = max(b.highest, p.items[0])
	}
	if b.tall() {
		b.addBits(p.take(packetItems))
		spare.Put(p)
	} else {
		b.putBeneath(p, 0)
	}
}

// putBeneath links p into the stack, with up to depth packets above it.
func (b *bag) putBeneath(p *packet, depth int) {
	link := &b.top
	for ; depth > 0 && *link != nil; depth-- {
		link = &(*link).below
	}
	p.below, *link = *link, p
	b.height++
}

func (b *bag) addBits(items []item) {
	for _, it := range items {
		index := uint(it / pageItems)
		if index >= uint(len(b.pages)) || b.pages[index] == nil {
			b.addPage(index)
		}
		b.pages[index].items[it/itemBits%packetItems] |= 1 << (it % itemBits)
	}
}

func (b *bag) addPage(index uint) {
	p := emptyPacket()
	*p = packet{n: index}
	if b.first == nil {
		b.first = p
	} else {
		b.last.below = p
	}
	b.pages = append(b.pages, make([]*packet, max(int(index)+1-len(b.pages), 0))...)
	b.pages[index], b.last = p, p
}

// take removes a packet of items, perhaps of none, from a bag that is not empty.
func (b *bag) take() *packet {
	if p := b.top; p != nil {
		b.top, p.below = p.below, nil
		b.height--
		return p
	}
	if b.open == nil {
		// Later items go to a new page, so none lands among the cells already read.
		b.open, b.first, b.read = b.first, b.first.below, 0
		b.open.below, b.pages[b.open.n] = nil, nil
	}
	p, n, read := emptyPacket(), uint(0), b.read
	for ; read < packetItems && n < packetItems/2; read++ {
		first := item(b.open.n*pageItems + read*itemBits)
		for cell := uint32(b.open.items[read]); cell != 0; cell &= cell - 1 {
			p.items[n%packetItems] = first + item(bits.TrailingZeros32(cell))
			n++
		}
	}
	if p.n, b.read = n, read; read == packetItems {
		spare.Put(b.open)
		b.open = nil
	}
	return p
}

// drain empties the bag into fn, which may add to it.
func (b *bag) drain(fn func(item)) {
	for !b.empty() {
		p := b.take()
		for _, it := range p.items[:p.n] {
			fn(it)
		}
		spare.Put(p)
	}
}

// adopt moves the items of o into b.
func (b *bag) adopt(o *bag) {
	switch {
	case o.empty():
	case b.empty():
		*b, *o = *o, *b
	default:
		o.drain(b.add)
	}
}

func (b *bag) reset() {
	b.drain(func(item) {})
	b.highest = 0
}

// batches empties a bag of edges as it is ranged over. With a batch at a time,
// a loop that loads their slots can overlap the misses.
func (b *bag) batches(yield func([]object.Edge) bool) {
	var edges []object.Edge
	for more := true; more && !b.empty(); more = yield(edges) {
		p := b.take()
		edges = slices.Grow(edges[:0], int(p.n))
		for _, it := range p.items[:p.n] {
			edges = append(edges, object.Edge(it))
		}
		spare.Put(p)
	}
}
