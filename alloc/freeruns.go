package alloc

import "math/bits"

// FreeRuns is a space that allocates into the gaps of a mark bitmap.
//
// It is divided into blocks, each granted at most once between collections.
// Sweeping is lazy and reads the bitmap alone: a block is surveyed when a
// request first comes past it, and whoever is granted it finds its gaps.
//
// A request is served from, in order: partly filled blocks of its own lane,
// empty blocks, any gap that is large enough, and only then memory beyond the
// capacity.
type FreeRuns struct {
	memory    *Memory
	extent    Span
	blockSize Words
	blocks    []block // those ever granted; the rest of the extent is empty
	granted   []int32 // the blocks granted since the last sweep
	ahead     frontier
	marks     Bitmap
	used      Words
	capacity  Words

	// Blocks below these cursors have nothing more to offer until the next sweep.
	nextInLane [Lanes]int
	nextEmpty  [sizeClasses]int
	nextGap    [sizeClasses]int
}

// sizeClasses is the number of powers of two that a request can fall between.
const sizeClasses = 32

type block struct {
	live     uint16 // words
	lane     Lane
	surveyed bool // live is current
	granted  bool
}

// NewFreeRuns returns an empty space over extent. The marks must be clear.
func NewFreeRuns(m *Memory, extent Span, capacity Words, marks Bitmap) *FreeRuns {
	// Small spaces get small blocks, or a few mutators would hold them all.
	blockSize := Page
	for blockSize < 8*Page && extent.Size()/blockSize > 512 {
		blockSize *= 2
	}
	return &FreeRuns{memory: m, extent: extent, blockSize: blockSize, marks: marks, capacity: min(capacity, extent.Size())}
}

// Extent returns all the addresses that the space may ever use.
func (f *FreeRuns) Extent() Span { return f.extent }

// Filled returns a span that holds every object in the space.
func (f *FreeRuns) Filled() Span { return f.span(0, len(f.blocks)) }

// Used returns the words that were live at the last sweep or granted since.
func (f *FreeRuns) Used() Words { return f.used }

// Capacity returns how many words may be used before requests are refused.
func (f *FreeRuns) Capacity() Words { return f.capacity }

// Allocate implements [Allocator]. An urgent request may raise the capacity.
func (f *FreeRuns) Allocate(r Request) Grant {
	if f.used+r.Min > f.capacity && !r.Urgent {
		return Grant{}
	}
	resident := max(len(f.blocks), f.blocksFor(f.capacity))
	g := f.recycle(r)
	if g.Size() == 0 {
		g = f.takeEmpty(r, resident)
	}
	if g.Size() == 0 {
		g = f.scavenge(r, resident)
	}
	if g.Size() == 0 {
		g = f.AllocateEmpty(r)
	}
	if g.Size() == 0 {
		g = f.scavenge(r, f.allBlocks())
	}
	f.capacity = max(f.capacity, f.used)
	return g
}

// Retire implements [Allocator].
func (f *FreeRuns) Retire(rest Span) {
	first, end := f.index(rest.Start.Add(f.blockSize-1)), f.index(rest.End-1)+1
	for i := first; i < end; i++ {
		b := &f.blocks[i]
		b.granted = false
		f.used -= f.span(i, i+1).Size() - Words(b.live)
	}
	if first < end {
		for class := range sizeClasses {
			f.nextEmpty[class] = min(f.nextEmpty[class], first)
		}
	}
}

// recycle grants the next partly filled block of the request's lane.
func (f *FreeRuns) recycle(r Request) Grant {
	if r.Lane == Large {
		return Grant{}
	}
	for i := f.nextInLane[r.Lane]; i < len(f.blocks); i++ {
		if f.blocks[i].lane == r.Lane && f.worthRecycling(i) && f.marks.NextGap(f.span(i, i+1), r.Min).Size() > 0 {
			f.nextInLane[r.Lane] = i + 1
			return f.grant(i, i+1, r.Lane)
		}
	}
	f.nextInLane[r.Lane] = len(f.blocks)
	return Grant{}
}

// worthRecycling passes over blocks whose gaps cost more to find than they
// give. They are still used when nothing else is left.
func (f *FreeRuns) worthRecycling(i int) bool {
	b := f.survey(i)
	return !b.granted && b.live > 0 && f.blockSize-Words(b.live) >= f.blockSize/16
}

// AllocateEmpty is Allocate from empty blocks alone, whatever the capacity.
func (f *FreeRuns) AllocateEmpty(r Request) Grant { return f.takeEmpty(r, f.allBlocks()) }

// takeEmpty grants empty blocks from among the first total.
func (f *FreeRuns) takeEmpty(r Request, total int) Grant {
	need := f.blocksFor(r.Min)
	want := need
	if r.Lane == Large {
		// Room for several, so that less is lost at the end of the grant.
		want = max(need, f.blocksFor(min(8*r.Min, 8*f.blockSize)))
	}
	next := &f.nextEmpty[bits.Len(uint(need-1))]
	first, end := *next, *next
	for ; end < total && end-first < want; end++ {
		if end < len(f.blocks) && (f.survey(end).granted || f.blocks[end].live > 0) {
			if end-first >= need {
				break
			}
			first = end + 1
		}
	}
	if first == end || f.span(first, end).Size() < r.Min {
		*next = first
		return Grant{}
	}
	*next = end
	return f.grant(first, end, r.Lane)
}

// scavenge grants the blocks, from among the first total, around any gap that fits.
func (f *FreeRuns) scavenge(r Request, total int) Grant {
	next := &f.nextGap[bits.Len32(uint32(r.Min-1))]
	gap := f.findGap(*next, total, r.Min)
	if gap.Size() == 0 && r.Urgent {
		// A larger request of the same class may have gone past one.
		gap = f.findGap(0, total, r.Min)
	}
	if gap.Size() == 0 {
		*next = max(*next, total)
		return Grant{}
	}
	*next = f.index(gap.End-1) + 1
	return f.grant(f.index(gap.Start), *next, r.Lane)
}

// findGap returns the first gap of size words or more in those blocks from
// first to end that have not been granted, or an empty span.
func (f *FreeRuns) findGap(first, end int, size Words) Span {
	var gap Span
	for i := first; i < end; i++ {
		if i < len(f.blocks) && (f.blocks[i].granted || Words(f.survey(i).live) == f.blockSize) {
			continue
		}
		for rest := f.span(i, i+1); rest.Size() > 0; rest.Start = gap.End {
			run := f.marks.NextGap(rest, 1)
			if run.Size() == 0 {
				break
			}
			if run.Start == gap.End {
				run.Start = gap.Start
			}
			if gap = run; gap.Size() >= size {
				return gap
			}
		}
	}
	return Span{}
}

// Fits reports whether an urgent request for size words would be granted.
func (f *FreeRuns) Fits(size Words) bool {
	return size == 0 || f.findGap(0, f.allBlocks(), size).Size() > 0
}

func (f *FreeRuns) grant(first, end int, lane Lane) Grant {
	for len(f.blocks) < end {
		f.blocks = append(f.blocks, block{surveyed: true})
	}
	g := Grant{Span: f.span(first, end)}
	f.ahead.advance(f.memory, g.End, f.extent.Start.Add(f.capacity))
	f.used += g.Size()
	for i := first; i < end; i++ {
		b := f.survey(i)
		b.granted = true
		f.granted = append(f.granted, int32(i))
		if b.live == 0 {
			b.lane = lane
		} else {
			g.Occupied = f.marks
			f.used -= Words(b.live)
		}
	}
	return g
}

func (f *FreeRuns) allBlocks() int { return f.blocksFor(f.extent.Size()) }

func (f *FreeRuns) blocksFor(size Words) int { return int(size.Ceil(f.blockSize) / f.blockSize) }

func (f *FreeRuns) index(a Address) int { return int(Words(a-f.extent.Start) / f.blockSize) }

// span returns the addresses of blocks first to end. The last block may be short.
func (f *FreeRuns) span(first, end int) Span {
	start := f.extent.Start
	return Span{start.Add(Words(first) * f.blockSize), min(start.Add(Words(end)*f.blockSize), f.extent.End)}
}
