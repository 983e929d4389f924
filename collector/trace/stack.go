package trace

import "sync"

// item is an entry on a stack: an object's address in a trace that only
// marks, and an edge in one that moves.
type item uint32

const (
	packetItems = 512
	// cellSlots is the most slots that the objects in one bitmap cell can have,
	// and so the room that the marker needs before it starts on a cell.
	cellSlots = 128
	// tallPile is more packets than one batch of small objects overflows into.
	tallPile = 2
)

// packet is a small stack. Indexing it modulo its size spares a bounds check.
type packet struct {
	n     uint
	items [packetItems]item
	below *packet
}

func (p *packet) push(it item) {
	p.items[p.n%packetItems] = it
	p.n++
}

func (p *packet) pop() item {
	p.n--
	return p.items[p.n%packetItems]
}

// take removes up to n items, which are good until the next push.
func (p *packet) take(n uint) []item {
	n = min(n, p.n)
	p.n -= n
	return p.items[p.n:][:n]
}

func (p *packet) crowded() bool { return p.n >= packetItems-cellSlots }

// spare is shared by all heaps, so an idle one holds no work lists.
var spare = sync.Pool{New: func() any { return new(packet) }}

func emptyPacket() *packet {
	p := spare.Get().(*packet)
	p.n = 0
	return p
}

func packetOf(items []item) *packet {
	p := emptyPacket()
	p.n = uint(copy(p.items[:], items))
	return p
}

// ensureStackRoom leaves room for cellSlots more items on both of w's stacks.
func (w *worker) ensureStackRoom() {
	if w.near.crowded() {
		w.shelve(&w.near)
	}
	if !w.far.crowded() {
		return
	}
	// A long chain of near objects puts off refill, which drops the marked ones.
	if w.piled > 0 && !w.moving {
		w.far.n = keepUnmarked(&w.far, w.far.items[:w.far.n], w.plan.Marks)
	}
	if w.far.n >= packetItems/2 {
		w.shelve(&w.far)
	}
}

// shelve moves the older items of p to the shelf.
func (w *worker) shelve(p *packet) {
	older := p.items[:p.n-2*batch]
	w.shelved.put(packetOf(older))
	p.n = uint(copy(p.items[:], p.items[len(older):p.n]))
	w.piled++
}

// postponeNear puts the near stack beneath the packets that have piled up. They
// are what hangs off a long list, and would otherwise wait for its end, taking
// memory and going cold.
func (w *worker) postponeNear() {
	w.shelved.putBeneath(packetOf(w.near.take(packetItems)), w.piled)
}

// restock moves a packet, or as much of it as fits, from the shelf to the far stack.
func (w *worker) restock() {
	p := w.shelved.take()
	w.far.n += uint(copy(w.far.items[w.far.n:], p.take(packetItems-w.far.n)))
	if p.n > 0 {
		w.shelved.put(p)
	} else {
		spare.Put(p)
	}
}

func (w *worker) pushFar(it item) {
	if w.far.crowded() {
		w.shelve(&w.far)
	}
	w.far.push(it)
}

// takeAlternate removes every second item. The items of a depth-first stack
// halve in size, so alternating splits them most evenly.
func (p *packet) takeAlternate() *packet {
	taken := emptyPacket()
	n := p.n
	p.n = 0
	for i, it := range p.items[:n] {
		if i%2 == 0 {
			taken.push(it)
		} else {
			p.push(it)
		}
	}
	return taken
}
