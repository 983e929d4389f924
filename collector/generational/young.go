package generational

import (
	"math"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/trace"
)

// minOldFree is the free space in old below which HotSpot collects in full.
const minOldFree = 10_000 / alloc.WordBytes

func (g *generational) collectYoung(r collector.Request) collector.Report {
	if !g.promotionIsSafe() {
		g.promoted.sample(0)
		return collector.Report{Kind: collector.YoungCollection, Outcome: collector.Skipped, NeedFull: true}
	}
	capacity := g.old.Capacity()
	g.old.Resize(g.old.Extent().Size())
	g.tracer.Begin(trace.Plan{
		Scope:     collector.Young,
		Evacuate:  []alloc.Span{g.eden.Filled(), g.from.Filled()},
		To:        g.to,
		Survivors: []alloc.Span{g.to.Extent()},
		Promote:   g.old, Threshold: g.threshold, PromoteFlags: unlogged,
		Recover: true, Marks: g.marks,
	})
	g.remembered.Drain(g.tracer.ScanRange)
	result := g.tracer.Finish()
	g.old.Resize(capacity)
	g.promoted.sample(float64(result.Promoted))

	report := result.Report(collector.YoungCollection)
	if result.Stayed > 0 {
		// Every edge is up to date, but live objects are all over the young spaces.
		g.marks.Clear(g.eden.Filled())
		g.marks.Clear(g.from.Filled())
		report.Outcome, report.NeedFull = collector.PromotionFailed, true
		return report
	}
	g.remembered.Add(result.Edges)
	g.eden.Reset(0)
	g.from.Reset(0)
	g.from, g.to = g.to, g.from
	g.old.Expect(result.Promoted + result.Copied)
	report.Tenuring = g.adjustThreshold(result)
	report.NeedFull = r.Size > g.eden.Free() || g.old.Capacity() > capacity || g.old.Free() < minOldFree
	return report
}

// promotionIsSafe is HotSpot's promotion guarantee.
func (g *generational) promotionIsSafe() bool {
	if g.to.Used() > 0 {
		return false
	}
	room := g.oldRoom()
	return room >= g.eden.Used()+g.from.Used() || g.gamble && float64(room) >= g.promoted.padded()
}

// oldRoom returns what old could take if it grew as far as it may.
func (g *generational) oldRoom() alloc.Words { return g.old.Extent().Size() - g.old.Filled().Size() }

// adjustThreshold picks the first age at which the running total of survivors
// passes the target.
func (g *generational) adjustThreshold(result trace.Result) *collector.Tenuring {
	t := &collector.Tenuring{
		Threshold:    g.maxThreshold,
		MaxThreshold: g.maxThreshold,
		Desired:      g.to.Capacity().Bytes() * int64(g.targetSurvivor) / 100,
		Promoted:     result.Promoted.Bytes(),
	}
	var total int64
	for age, words := range result.Ages {
		t.Ages[age] = words.Bytes()
		if total += words.Bytes(); total > t.Desired {
			t.Threshold = min(t.Threshold, age)
		}
	}
	g.threshold = t.Threshold
	return t
}

// paddedAverage is HotSpot's estimate of the most that will be promoted next.
type paddedAverage struct {
	samples            int
	average, deviation float64
}

func (p *paddedAverage) sample(x float64) {
	p.samples++
	weight := float64(max(10, 100/p.samples)) / 100
	p.average += weight * (x - p.average)
	if x != 0 {
		p.deviation += weight * (math.Abs(x-p.average) - p.deviation)
	}
}

func (p *paddedAverage) padded() float64 { return p.average + 3*p.deviation }
