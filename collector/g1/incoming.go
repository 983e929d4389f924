package g1

import (
	"sync"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// incoming is a candidate's remembered set: the slots of other old regions
// that have pointed into it. It has three sources: the rebuild, which scans
// every marked object once; the objects that the barrier logs; and copies.
//
// An edge is no longer a slot once a mixed pause has emptied its region, so
// the set knows after which of those pauses each was added.
type incoming struct {
	live    alloc.Words
	entries int
	after   uint32 // the mixed pauses before the last entry
	last    *chunk
}

// chunk is some entries. One that is not an edge, since no slot lies at 0, says
// that the next is a count of mixed pauses.
type chunk struct {
	previous *chunk
	n        int
	entries  [252]object.Edge
}

// spareChunks keeps the sets from making work for Go's own collector, whose
// cycles lengthen the pauses that they overlap.
var spareChunks = sync.Pool{New: func() any { return new(chunk) }}

func (in *incoming) add(e object.Edge, after uint32) {
	c := in.last
	if c == nil || c.n+3 > len(c.entries) {
		c = spareChunks.Get().(*chunk)
		c.previous, c.n, in.last = in.last, 0, c
	}
	if c.n == 0 || after != in.after {
		c.entries[c.n], c.entries[c.n+1] = 0, object.Edge(after)
		c.n, in.after = c.n+2, after
	}
	c.entries[c.n] = e
	c.n++
	in.entries++
}

// drain empties the set into visit.
func (in *incoming) drain(visit func(e object.Edge, after uint32)) {
	for c := in.last; c != nil; c = in.last {
		var after uint32
		for i := 0; i < c.n; i++ {
			if e := c.entries[i]; e != 0 {
				visit(e, after)
			} else {
				i++
				after = uint32(c.entries[i])
			}
		}
		in.last, c.previous = c.previous, nil
		spareChunks.Put(c)
	}
}
