package collectortest

import (
	"math/bits"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/internal/fault"
	"github.com/gckit-go/gckit/internal/vm"
)

// probe stands between a heap and the collector under test. It records the
// pauses and injects failures.
type probe struct {
	collector.Collector
	pauses []pause // since the last audit
	// ownKind says that a pause was neither a young nor a full collection.
	ownKind bool

	// refusals is how many more requests from mutators are refused.
	refusals int
	// starved says that a request was refused even after a collection.
	starved bool
	// evacuation has a bit for each request for room to copy into, in a cycle.
	// A set bit refuses it, for as many more pauses as faultyPauses says.
	evacuation   uint8
	faultyPauses int
}

type pause struct {
	collector.Request
	kind   collector.Kind
	spaces []collector.Space
}

func (p pause) full() bool { return p.Full || p.kind == collector.FullCollection }

func (p *probe) wrap(_ *vm.Heap, c collector.Collector) collector.Collector {
	p.Collector = c
	return p
}

func (p *probe) Init(host collector.Host) error { return p.Collector.Init(faultyHost{host, p}) }

func (p *probe) Allocate(r alloc.Request) alloc.Grant {
	if p.refusals == 0 {
		return p.Collector.Allocate(r)
	}
	p.refusals--
	p.starved = p.starved || r.Urgent
	return alloc.Grant{}
}

func (p *probe) Collect(r collector.Request) collector.Report {
	report := p.Collector.Collect(r)
	p.pauses = append(p.pauses, pause{r, report.Kind, p.Usage()})
	p.ownKind = p.ownKind || report.Kind != collector.YoungCollection && report.Kind != collector.FullCollection
	p.faultyPauses = max(p.faultyPauses-1, 0)
	return report
}

// RefuseEvacuation implements [fault.Evacuation].
func (p *probe) RefuseEvacuation() bool {
	refuse := p.faultyPauses > 0 && p.evacuation&1 != 0
	p.evacuation = bits.RotateLeft8(p.evacuation, -1)
	return refuse
}

type faultyHost struct {
	collector.Host
	fault.Evacuation
}
