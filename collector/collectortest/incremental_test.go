package collectortest

import (
	"sync"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/collector/trace"
)

// incremental is a small snapshot-at-the-beginning collector, with a switch for
// each of the classic mistakes. With none of them set it is correct.
type incremental struct {
	noDeletionBarrier, noKeepAlive, allocatesWhite, finishesCycle bool

	*alloc.FreeRuns
	host        collector.Host
	graph       object.Graph
	tracer      *trace.Tracer
	marks, next alloc.Bitmap
	marking     bool

	mu   sync.Mutex // guards grey, and next while marking
	grey []object.Slot
}

func (c *incremental) Init(host collector.Host) error {
	memory := host.Memory()
	c.host, c.graph, c.tracer = host, object.In(memory), trace.New(host, 1)
	c.marks, c.next = alloc.NewBitmap(memory), alloc.NewBitmap(memory)
	c.FreeRuns = alloc.NewFreeRuns(memory, memory.Span(), host.Config().Max, c.marks)
	return nil
}

func (c *incremental) Allocate(r alloc.Request) alloc.Grant {
	g := c.FreeRuns.Allocate(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	for rest := g.Span; c.marking && !c.allocatesWhite && rest.Size() > 0; {
		gap := c.marks.NextGap(rest, 1)
		c.next.Set(gap)
		rest.Start = gap.End
	}
	return g
}

func (c *incremental) Collect(r collector.Request) collector.Report {
	full := r.Full || r.Size > 0
	plan := trace.Plan{Mark: []alloc.Span{c.Extent()}, Marks: c.next, Concurrent: !full}
	if !c.marking || full && !c.finishesCycle {
		c.grey = nil
		c.next.Clear(c.Extent())
		c.tracer.Begin(plan)
	}
	if !c.marking && !full {
		c.marking = true
		c.host.SetBarrierMask(object.EveryObject)
		return collector.Report{Kind: "Initial Mark"}
	}
	c.visitGrey()
	c.tracer.Finish()
	c.marking, c.marks, c.next = false, c.next, c.marks
	c.host.SetBarrierMask(0)
	c.Sweep(c.marks, c.marks.Count(c.Extent()))
	if full {
		return collector.Report{Kind: collector.FullCollection}
	}
	return collector.Report{Kind: "Remark"}
}

func (c *incremental) Step() collector.Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.marking {
		return collector.Idle
	}
	if c.visitGrey(); c.tracer.Step(32) {
		return collector.Working
	}
	return collector.NeedPause
}

func (c *incremental) visitGrey() {
	for i := range c.grey {
		c.tracer.Visit(&c.grey[i])
	}
	c.grey = c.grey[:0]
}

func (c *incremental) shade(s object.Slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.marking {
		c.grey = append(c.grey, s)
	}
}

func (c *incremental) Usage() []collector.Space {
	return []collector.Space{collector.Describe("heap", c)}
}

func (c *incremental) NewBarrier() collector.Barrier         { return c }
func (c *incremental) BirthFlags(alloc.Address) object.Flags { return 0 }

func (c *incremental) Write(a alloc.Address, i int, _ object.Slot) {
	if !c.noDeletionBarrier {
		c.shade(c.graph.Peek(object.EdgeAt(a, i)))
	}
}

func (c *incremental) WriteRange(a alloc.Address, i int, values []object.Slot) {
	for j, value := range values {
		c.Write(a, i+j, value)
	}
}

func (c *incremental) KeepAlive(a alloc.Address) {
	if !c.noKeepAlive {
		c.shade(object.Slot(a))
	}
}
