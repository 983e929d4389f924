package cms

import (
	"slices"
	"sync"

	"github.com/gckit-go/gckit/alloc"
)

// largeObject is the size from which an object goes in blocks of its own lane.
const largeObject = 128

// oldSpace is the old generation. As an [alloc.Allocator] it takes promotions.
type oldSpace struct {
	// mu is held, outside pauses, by whoever uses runs: the sweep runs beside the heap's calls.
	mu   sync.Mutex
	runs *alloc.FreeRuns
	// live is the marks of the last cycle, whose gaps are the free runs. Next is
	// those of the present one.
	live, next alloc.Bitmap
	// leftovers is the unused ends of grants. A block is granted only once
	// between sweeps, and without these each young collection would lose some.
	leftovers []alloc.Span
	// While marking, whatever is granted is marked, and counted in bornMarked.
	marking    bool
	bornMarked alloc.Words
}

func newOldSpace(m *alloc.Memory, extent alloc.Span, capacity alloc.Words) *oldSpace {
	o := &oldSpace{live: alloc.NewBitmap(m), next: alloc.NewBitmap(m)}
	o.runs = alloc.NewFreeRuns(m, extent, capacity, o.live)
	return o
}

func (o *oldSpace) Allocate(r alloc.Request) alloc.Grant {
	grant := o.find(r)
	if o.marking {
		o.bornMarked += o.next.SetGaps(grant.Span, o.live)
	}
	return grant
}

func (o *oldSpace) find(r alloc.Request) alloc.Grant {
	for i, rest := range o.leftovers {
		if o.live.NextGap(rest, r.Min).Size() > 0 {
			o.leftovers = slices.Delete(o.leftovers, i, i+1)
			return alloc.Grant{Span: rest, Occupied: o.live}
		}
	}
	if r.Lane = alloc.Small; r.Min >= largeObject {
		r.Lane = alloc.Large
	}
	return o.runs.Allocate(r)
}

func (o *oldSpace) Retire(rest alloc.Span) {
	const most = 8
	if o.marking {
		o.bornMarked -= o.next.ClearGaps(rest, o.live)
	}
	if o.leftovers = append(o.leftovers, rest); len(o.leftovers) > most {
		o.runs.Retire(o.leftovers[0])
		o.leftovers = slices.Delete(o.leftovers, 0, 1)
	}
}

// allocateOne returns room for one object, or an empty span.
func (o *oldSpace) allocateOne(r alloc.Request) (object alloc.Span) {
	var b alloc.Buffer
	if b.Refill(o, r) {
		object, b.Run = b.Run.Cut(r.Min)
	}
	b.Retire(o)
	return object
}

// used returns the words that are not free.
func (o *oldSpace) used() alloc.Words {
	used := o.runs.Used()
	for _, rest := range o.leftovers {
		used -= rest.Size() - o.live.Count(rest)
	}
	return used
}

// room returns what old could take if it grew as far as it may.
func (o *oldSpace) room() alloc.Words { return o.runs.Extent().Size() - o.used() }

// sweep frees what the cycle has not marked. The other marks are then stale.
func (o *oldSpace) sweep(marked alloc.Words) {
	o.live, o.next, o.leftovers = o.next, o.live, nil
	o.runs.Sweep(o.live, marked+o.bornMarked)
	o.marking, o.bornMarked = false, 0
}

func (o *oldSpace) abandonMarks() {
	o.marking, o.bornMarked = false, 0
	o.live.Clear(o.runs.Filled())
	o.next.Clear(o.runs.Filled())
}

// reset follows a compaction that left used words at the start.
func (o *oldSpace) reset(used alloc.Words) {
	o.leftovers = nil
	o.runs.Reset(o.live, used)
}
