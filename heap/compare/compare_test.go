package compare_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/compare"
	"github.com/gckit-go/gckit/internal/proptest"
)

var (
	sliding = compare.Collector{Name: "markcompact", New: markcompact.New}
	copying = compare.Collector{Name: "semispace", New: semispace.New}
	young   = compare.Collector{Name: "generational", New: func() collector.Collector { return generational.New() }}
	list    = compare.Workload{Name: "list", Run: buildList}
)

func mustRun(t *testing.T, p compare.Plan) []compare.Result {
	t.Helper()
	results, err := p.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestMinimumHeap(t *testing.T) {
	const live = 20_000 * 16
	results := mustRun(t, compare.Plan{
		Collectors: []compare.Collector{sliding, copying}, Workloads: []compare.Workload{list}, Multiples: []float64{1},
	})
	for i, need := range []int64{live, 2 * live} {
		if got := results[i].MinHeap; got < need || got > need*11/10 {
			t.Errorf("%s: the minimum heap is %d, want just over %d", results[i].Collector, got, need)
		}
	}
	if r := results[0]; r.OutOfMemory || r.HeapSize != r.MinHeap || r.LiveBytes != live {
		t.Errorf("at its own minimum: %+v", r)
	}
}

func TestFigures(t *testing.T) {
	const stores = 50
	oldToYoung := func(m *heap.Mutator) (uint64, error) {
		old := m.Keep(m.New(pair))
		for range stores {
			m.Collect()
			m.Store(old, 0, m.New(pair))
		}
		return 0, nil
	}
	results := mustRun(t, compare.Plan{
		Collectors: []compare.Collector{young, copying}, Workloads: []compare.Workload{{Name: "stores", Run: oldToYoung}},
		HeapSize: heap.MiB, Runs: 2,
	})
	if got := [2]int64{results[0].BarrierHits, results[1].BarrierHits}; got != [2]int64{stores, 0} {
		t.Errorf("barrier hits: %v", got)
	}
	r := results[1]
	run := r.Median()
	if len(r.Runs) != 2 || len(run.Pauses) != stores || run.Copied != (2*stores-1)*16 || run.Allocated != (stores+1)*16 ||
		run.GCTime <= 0 || run.GCTime > run.Time || r.LiveObjects != 2 {
		t.Errorf("%d runs, %d live objects, median %+v", len(r.Runs), r.LiveObjects, run)
	}
}

func TestFailures(t *testing.T) {
	var calls uint64
	broken := errors.New("broken")
	one, work := []compare.Collector{sliding}, []compare.Workload{list}
	running := func(run func(*heap.Mutator) (uint64, error)) compare.Plan {
		return compare.Plan{Collectors: one, Workloads: []compare.Workload{{Name: "w", Run: run}}, Multiples: []float64{2}}
	}
	for name, c := range map[string]struct {
		plan compare.Plan
		want error
	}{
		"empty":          {compare.Plan{}, compare.ErrBadPlan},
		"same name":      {compare.Plan{Collectors: []compare.Collector{sliding, sliding}, Workloads: work}, compare.ErrBadPlan},
		"no function":    {running(nil), compare.ErrBadPlan},
		"small multiple": {compare.Plan{Collectors: one, Workloads: work, Multiples: []float64{0.5}}, compare.ErrBadPlan},
		"NaN":            {compare.Plan{Collectors: one, Workloads: work, Multiples: []float64{math.NaN()}}, compare.ErrBadPlan},
		"two sizes":      {compare.Plan{Collectors: one, Workloads: work, Multiples: []float64{2}, HeapSize: heap.MiB}, compare.ErrBadPlan},
		"negative runs":  {compare.Plan{Collectors: one, Workloads: work, Runs: -1}, compare.ErrBadPlan},
		"negative size":  {compare.Plan{Collectors: one, Workloads: work, HeapSize: -1}, heap.ErrBadOption},
		"own error":      {running(func(*heap.Mutator) (uint64, error) { return 0, broken }), broken},
		"checksum":       {running(func(*heap.Mutator) (uint64, error) { calls++; return calls, nil }), compare.ErrDisagreement},
	} {
		if _, err := c.plan.Run(t.Context()); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := running(buildList).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestUtilisationAgainstEveryWindow(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		paused := rapid.SliceOfN(rapid.Bool(), 1, 60).Draw(t, "paused")
		window := rapid.IntRange(1, len(paused)).Draw(t, "window")
		run := compare.Run{Time: time.Duration(len(paused))}
		worst, inWindow := 0, 0
		for i, stopped := range paused {
			if stopped {
				if i == 0 || !paused[i-1] {
					run.Pauses = append(run.Pauses, compare.Pause{Start: time.Duration(i)})
				}
				run.Pauses[len(run.Pauses)-1].Length++
				inWindow++
			}
			if i >= window && paused[i-window] {
				inWindow--
			}
			worst = max(worst, inWindow)
		}
		if got, want := run.Utilisation(time.Duration(window)), 1-float64(worst)/float64(window); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestStatistics(t *testing.T) {
	// The runs take 1, 2, ... n seconds, so the standard error is sqrt((n+1)/12).
	for n, studentT := range map[int]float64{1: 0, 2: 12.706, 5: 2.776, 11: 2.228, 31: 2.042} {
		var r compare.Result
		for i := 1; i <= n; i++ {
			r.Runs = append(r.Runs, compare.Run{Time: time.Duration(i) * time.Second, Pauses: []compare.Pause{{Length: time.Duration(i)}}})
		}
		e := r.Time()
		if got := e.Margin / math.Sqrt(float64(n+1)/12); math.Abs(e.Mean-float64(n+1)/2) > 1e-9 || math.Abs(got-studentT) > 0.001 {
			t.Errorf("%d runs: %+v, which makes t %v, want %v", n, e, got, studentT)
		}
		if p50, p100 := r.PausePercentile(50), r.PausePercentile(100); int(p50) != (n+1)/2 || int(p100) != n {
			t.Errorf("%d runs: the median pause is %d and the longest %d", n, p50, p100)
		}
	}
}
