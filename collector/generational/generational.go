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
	"github.com/gckit-go/gckit/collector/internal/nursery"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/collector/trace"
)

// minOldFree is the free space in old below which HotSpot collects in full.
const minOldFree = 10_000 / alloc.WordBytes

// New returns a generational collector for one heap.
func New(options ...Option) collector.Collector {
	g := &generational{settings: settings{Settings: nursery.Defaults()}}
	for _, option := range options {
		option(&g.settings)
	}
	return g
}

type generational struct {
	settings
	config collector.Config
	young  *nursery.Nursery
	old    *alloc.Bump
	tracer *trace.Tracer
	marks  alloc.Bitmap
	// tight says that the last full collection could not empty Eden, so that
	// young collections are pointless for now.
	tight bool
}

func (g *generational) Init(host collector.Host) error {
	g.config = host.Config()
	if err := g.Check("generational", g.config.Max); err != nil {
		return err
	}
	young, old := nursery.New(host, g.Settings)
	g.young, g.old = young, alloc.NewBump(host.Memory(), old, g.Divide(g.config.Min).Old)
	g.tracer, g.marks = trace.New(host, 1), alloc.NewBitmap(host.Memory())
	host.SetBarrierMask(nursery.Unlogged)
	return nil
}

func (g *generational) Allocate(r alloc.Request) alloc.Grant {
	if grant := g.young.Allocate(r); grant.Size() > 0 || !r.Urgent && !g.tight && !g.young.Bypasses(r.Min) {
		return grant
	}
	if r.Urgent && g.old.Free() < r.Min && g.oldRoom() >= r.Min {
		g.old.Resize(g.old.Filled().Size() + r.Min)
	}
	r.Want = r.Min
	return g.old.Allocate(r)
}

func (g *generational) Retire(rest alloc.Span) {
	if g.IsYoung(rest.Start) {
		g.young.Retire(rest)
	} else {
		g.old.Retire(rest)
	}
}

func (g *generational) Collect(r collector.Request) collector.Report {
	if r.Full || g.tight || g.young.Pretenures(r.Size) {
		return g.collectAll(r)
	}
	return g.collectYoung(r)
}

func (g *generational) collectYoung(r collector.Request) collector.Report {
	capacity := g.old.Capacity()
	g.old.Resize(g.old.Extent().Size())
	report, result := g.young.Collect(g.tracer, trace.Plan{Promote: g.old, Marks: g.marks}, g.oldRoom())
	g.old.Resize(capacity)
	if !report.NeedFull {
		g.old.Expect(result.Promoted + result.Copied)
		report.NeedFull = r.Size > g.young.Eden().Free() || g.old.Capacity() > capacity || g.old.Free() < minOldFree
	}
	return report
}

func (g *generational) collectAll(r collector.Request) collector.Report {
	report, used := g.young.CollectAll(g.tracer, g.marks, g.old.Filled())
	g.old.Reset(used)
	g.resize(r)
	g.tight = g.young.Eden().Used() > 0 && !g.young.PromotionIsSafe(g.oldRoom())
	return report
}

// resize follows a full collection. The generations keep their ratio.
func (g *generational) resize(r collector.Request) {
	next := g.Divide(g.config.Capacity(r, g.old.Capacity()+g.young.Capacity(), g.old.Used()+g.young.Used()))
	g.old.Resize(max(next.Old, 2*g.old.Used()))
	g.young.Resize(next)
}

// oldRoom returns what old could take if it grew as far as it may.
func (g *generational) oldRoom() alloc.Words { return g.old.Extent().Size() - g.old.Filled().Size() }

func (g *generational) Usage() []collector.Space {
	return append(g.young.Usage(), collector.Describe("old", g.old))
}

func (g *generational) IsYoung(a alloc.Address) bool { return g.young.IsYoung(a) }

func (g *generational) NewBarrier() collector.Barrier { return g.young.Remembered.NewBarrier() }

func (g *generational) BirthFlags(a alloc.Address) object.Flags { return g.young.BirthFlags(a) }
