package trace

import "math/bits"

const (
	itemBits = 32
	// pageItems is how many consecutive items a packet covers as a bitmap.
	pageItems = packetItems * itemBits
)

// bag holds any number of items, in no useful order, and may drop repeats.
//
// All but the latest are kept as bits, so a bag of addresses takes under 2% of
// the memory that they lie in, and a bag of edges under 4%. A list could take
// more than the heap itself. The zero bag is empty.
type bag struct {
	loose *packet
	// A page is a packet whose items are bits, and whose n is its index here.
	pages []*packet
	// The pages are also a queue, so that each fills up before it is taken.
	first, last *packet
	// open is a page that has left the queue, of which read cells have been taken.
	open *packet
	read uint
}

func (b *bag) empty() bool { return b.loose == nil && b.first == nil && b.open == nil }

func (b *bag) add(it item) {
	if b.loose == nil {
		b.loose = emptyPacket()
	} else if b.loose.n == packetItems {
		b.addBits(b.loose.take(packetItems))
	}
	b.loose.push(it)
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
	if b.open == nil {
		if b.first == nil {
			loose := b.loose
			b.loose = nil
			return loose
		}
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

func (b *bag) reset() { b.drain(func(item) {}) }
