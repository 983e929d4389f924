// Package markcompact is a sliding mark-compact collector.
//
// A collection marks the live objects and slides them to the start of the
// heap, so they stay in the order of their allocation and the free memory is
// one piece. It needs no copy reserve and no forwarding word in each object,
// which makes it the collector that fits the most into a heap. Each pause
// visits every live object twice.
package markcompact

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/trace"
)

// New returns a mark-compact collector for one heap.
func New() collector.Collector { return &markCompact{} }

type markCompact struct {
	*alloc.Bump
	config collector.Config
	tracer *trace.Tracer
	marks  alloc.Bitmap
}

func (c *markCompact) Init(host collector.Host) error {
	memory := host.Memory()
	c.config = host.Config()
	c.Bump = alloc.NewBump(memory, memory.Span(), c.config.Min)
	c.tracer, c.marks = trace.New(host, 1), alloc.NewBitmap(memory)
	return nil
}

func (c *markCompact) Collect(r collector.Request) collector.Report {
	filled := []alloc.Span{c.Filled()}
	report := c.tracer.Run(trace.Plan{Mark: filled, Marks: c.marks}).Report(collector.FullCollection)
	compacted := c.tracer.Compact(trace.Compaction{From: filled, To: filled})
	c.Reset(compacted.Used[0])
	c.Resize(c.config.Capacity(r, c.Capacity(), c.Used()))
	report.Copied = compacted.Moved.Bytes()
	return report
}

func (c *markCompact) Usage() []collector.Space {
	return []collector.Space{collector.Describe("heap", c.Bump)}
}
