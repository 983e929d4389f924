package alloc

// Lane sorts objects that tend to differ in size and lifetime. A space that
// does not move objects fragments less if it keeps the lanes apart.
type Lane uint8

// The lanes.
const (
	Small      Lane   = iota // records and short slot arrays
	Medium                   // byte and word arrays, and other objects, up to 1 KiB
	Large                    // everything larger
	References               // soft, weak and phantom references, which outlive their neighbours
	Lanes      = iota        // the number of lanes
)

// Request asks an [Allocator] for memory.
type Request struct {
	Min  Words // the size of the object that needs room
	Want Words // a good size for a buffer, at least Min
	Lane Lane
	// Urgent says that a collection has just run for this request, so any
	// memory will do, and a space that can still grow should.
	Urgent bool
}

// Grant is memory for one mutator or worker to fill. It need not be zeroed.
// The zero Grant is a refusal.
type Grant struct {
	Span
	// Occupied, if not nil, has the words of Span set that are not free. They
	// must not change until the grant is retired.
	Occupied Bitmap
}

// Allocator is a space, or a collector's choice among its spaces.
type Allocator interface {
	// Allocate grants memory with a free run of at least Min words, or refuses.
	Allocate(Request) Grant
	// Retire takes back the unused end of a grant.
	Retire(rest Span)
}

// Buffer bumps through the free runs of a [Grant]. The zero Buffer is empty.
type Buffer struct {
	// Run is what is left of the current free run. Allocate by advancing Start.
	Run      Span
	end      Address
	occupied Bitmap
}

// Seek moves on until Run has at least size words, and reports whether it
// could. The free runs that it passes are lost until the next collection.
func (b *Buffer) Seek(size Words) bool {
	if b.Run.Size() >= size {
		return true
	}
	if b.occupied == nil {
		return false
	}
	gap := b.occupied.NextGap(Span{b.Run.End, b.end}, size)
	if gap.Size() == 0 {
		return false
	}
	b.Run = gap
	return true
}

// Refill retires the buffer to from and asks it for another grant. On success
// Run has at least r.Min words.
func (b *Buffer) Refill(from Allocator, r Request) bool {
	b.Retire(from)
	g := from.Allocate(r)
	*b = Buffer{g.Span, g.End, g.Occupied}
	if g.Occupied != nil {
		b.Run.End = g.Start
	}
	return b.Seek(r.Min)
}

// Retire gives what is left back to the allocator that granted it.
func (b *Buffer) Retire(to Allocator) {
	if b.Run.Start < b.end {
		to.Retire(Span{b.Run.Start, b.end})
	}
	*b = Buffer{}
}
