// Package generational is a generational collector with the layout and the
// rules of HotSpot's Serial collector.
//
//	| old                              | Eden            | S0 | S1 |
//
// Objects are born in Eden. A young collection copies its live objects, and
// those of the survivor space in use, to the other survivor space, or promotes
// them to old once they are old enough or that space is full. It finds the
// edges from old objects in a remembered set, so its cost follows the young
// survivors and not the heap. A full collection slides everything into old.
//
// It is at its best when most objects die young, and at its worst when many
// live for a while, since each of those is copied several times.
package generational

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/collector/trace"
)

// unlogged marks the old objects that are not in the remembered set.
const unlogged = object.Flag0

// New returns a generational collector for one heap.
func New(options ...Option) collector.Collector {
	g := &generational{settings: defaults()}
	for _, option := range options {
		option(&g.settings)
	}
	return g
}

type generational struct {
	settings
	config              collector.Config
	old, eden, from, to *alloc.Bump
	young               alloc.Span
	tracer              *trace.Tracer
	marks               alloc.Bitmap
	remembered          *trace.Remembered

	threshold int
	promoted  paddedAverage
	// tight says that the last full collection could not empty Eden, so that
	// young collections are pointless for now.
	tight bool
}

func (g *generational) Init(host collector.Host) error {
	if err := g.check(); err != nil {
		return err
	}
	memory := host.Memory()
	g.config = host.Config()
	if err := g.layOut(memory); err != nil {
		return err
	}
	g.threshold = g.maxThreshold
	g.tracer, g.marks = trace.New(host, 1), alloc.NewBitmap(memory)
	g.remembered = trace.NewRemembered(memory, unlogged, g.young)
	host.SetBarrierMask(unlogged)
	return nil
}

func (g *generational) Allocate(r alloc.Request) alloc.Grant {
	if !g.pretenures(r.Min) {
		if g.pretenureBytes > 0 {
			// An object to be pretenured must not fit in the buffer.
			r.Want = max(r.Min, min(r.Want, alloc.WordsFor(g.pretenureBytes)-1))
		}
		if grant := g.eden.Allocate(r); grant.Size() > 0 || !r.Urgent && !g.tight && r.Min <= g.eden.Capacity() {
			return grant
		}
	}
	if r.Urgent && g.old.Free() < r.Min && g.oldRoom() >= r.Min {
		g.old.Resize(g.old.Filled().Size() + r.Min)
	}
	r.Want = r.Min
	return g.old.Allocate(r)
}

func (g *generational) Retire(rest alloc.Span) {
	if g.IsYoung(rest.Start) {
		g.eden.Retire(rest)
	} else {
		g.old.Retire(rest)
	}
}

func (g *generational) pretenures(size alloc.Words) bool {
	return g.pretenureBytes > 0 && size.Bytes() >= g.pretenureBytes
}

func (g *generational) Collect(r collector.Request) collector.Report {
	if r.Full || g.tight || g.pretenures(r.Size) {
		return g.collectAll(r)
	}
	return g.collectYoung(r)
}

// collectAll compacts old, then Eden, then the survivors into old. From the
// first object that does not fit, the rest stay young.
func (g *generational) collectAll(r collector.Request) collector.Report {
	if g.to.Extent().Start < g.from.Extent().Start {
		g.from, g.to = g.to, g.from
	}
	spaces := []*alloc.Bump{g.old, g.eden, g.from, g.to}
	compaction := trace.Compaction{Flags: unlogged}
	for _, space := range spaces {
		compaction.From = append(compaction.From, space.Filled())
		compaction.To = append(compaction.To, space.Extent())
	}
	g.remembered.Clear()
	whole := alloc.Span{Start: g.old.Extent().Start, End: g.young.End}
	report := g.tracer.Run(trace.Plan{Mark: []alloc.Span{whole}, Marks: g.marks}).Report(collector.FullCollection)
	compacted := g.tracer.Compact(compaction)
	for i, space := range spaces {
		space.Reset(compacted.Used[i])
	}
	g.remembered.Add(compacted.Edges)
	g.resize(r)
	g.tight = g.eden.Used() > 0 && !g.promotionIsSafe()
	report.Copied = compacted.Moved.Bytes()
	return report
}

func (g *generational) Usage() []collector.Space {
	low, high := g.from, g.to
	if high.Extent().Start < low.Extent().Start {
		low, high = high, low
	}
	return []collector.Space{
		collector.Describe("eden", g.eden),
		collector.Describe("survivor0", low),
		collector.Describe("survivor1", high),
		collector.Describe("old", g.old),
	}
}

func (g *generational) IsYoung(a alloc.Address) bool { return g.young.Contains(a) }

func (g *generational) NewBarrier() collector.Barrier { return g.remembered.NewBarrier() }

func (g *generational) BirthFlags(a alloc.Address) object.Flags {
	if g.IsYoung(a) {
		return 0
	}
	return unlogged
}
