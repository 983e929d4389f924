package cms_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/steptest"
	"github.com/google/go-cmp/cmp"
)

const youngSize, oldSize = 192 * heap.KiB, 2 * heap.MiB

func run(t *testing.T, body func(*steptest.Mutator), options ...cms.Option) {
	t.Helper()
	steptest.Run(t, cms.New(append(options, cms.YoungSize(youngSize), cms.MaxTenuringThreshold(0))...), youngSize+oldSize, body)
}

// oldTable returns a table of n arrays of the given size, in order in old.
func oldTable(m *steptest.Mutator, n, size int) heap.Ref {
	table := m.Keep(m.NewArray(heaptest.Array, n))
	for i := range n {
		m.Fill(table, i, size)
	}
	m.Collect()
	m.Events = nil
	return table
}

func dropEverySecond(m *steptest.Mutator, table heap.Ref) {
	for i := 0; i < m.Len(table); i += 2 {
		m.Store(table, i, heap.Nil)
	}
}

func TestCycleSweepsWithoutMoving(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 1024, heap.KiB)
		dropEverySecond(m, table)
		m.CollectYoung()
		m.Settle()
		if diff := cmp.Diff([]collector.Kind{collector.YoungCollection, cms.InitialMark, cms.Remark}, m.Kinds()); diff != "" {
			t.Errorf("pauses (-want +got):\n%s", diff)
		}
		start, end := m.Find(cms.InitialMark), m.Find(cms.Remark)
		if start.Cause != cms.InitialMarkCause || end.Cause != cms.RemarkCause || end.Freed() != 512*heap.KiB || start.Copied+end.Copied != 0 {
			t.Errorf("the cycle's pauses are\n%+v\n%+v", start, end)
		}
		if got := m.Heap().Stats().Fragmentation; got < 0.25 {
			t.Errorf("the fragmentation is %v", got)
		}
		m.Check(table)
	}, cms.InitiatingOccupancy(0))
}

func TestWhatBecomesOldDuringMarkingSurvivesIt(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 1024, 512)
		dropEverySecond(m, table)
		m.CollectYoung()
		m.Settle()
		m.CollectYoung()
		m.Events = nil
		for i := 0; !m.Saw(cms.Remark); i += 2 {
			m.Step()
			m.Fill(table, i, 256+i%4*1024) // promoted into a gap, or pretenured
			m.CollectYoung()
		}
		if young := len(m.Events) - 2; young < 4 {
			t.Errorf("only %d young collections came between the steps", young)
		}
		m.Check(table)
	}, cms.InitiatingOccupancy(0), cms.PretenureSize(2*heap.KiB))
}

func TestCycleStartsAtTheInitiatingOccupancy(t *testing.T) {
	for want, options := range map[int][]cms.Option{
		30: {cms.InitiatingOccupancy(30)},
		50: {cms.InitiatingOccupancy(75)},
		75: {cms.InitiatingOccupancy(75), cms.InitiatingOccupancyOnly()},
	} {
		run(t, func(m *steptest.Mutator) {
			table := m.Keep(m.NewArray(heaptest.Array, 2048))
			for i := 0; m.Step() == collector.Idle; i++ {
				m.Fill(table, i, heap.KiB)
			}
			if got := int(100 * steptest.Space(m.Find(cms.InitialMark).Before, "old").Used / oldSize); got < want || got > want+4 {
				t.Errorf("marking started at %d%%, want %d%%", got, want)
			}
		}, options...)
	}
}

func TestLargeObjectsAloneStartACycle(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		for range 100 {
			m.NewArray(heaptest.Bytes, 100*heap.KiB)
			m.Settle()
		}
		if !m.Saw(cms.Remark) || m.Saw(collector.FullCollection) {
			t.Errorf("the pauses are %q", m.Kinds())
		}
	})
}

func TestConcurrentModeFailure(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 512, heap.KiB)
		m.CollectYoung()
		m.Step()
		// Marking gets no more steps, so old fills.
		for i := 0; !m.Saw(collector.FullCollection); i++ {
			m.Fill(table, i%512, heap.KiB)
		}
		full := m.Find(collector.FullCollection)
		if full.Outcome != cms.ConcurrentModeFailure || full.Cause != collector.AllocationFailure || m.Saw(cms.Remark) {
			t.Errorf("the full collection's outcome is %q and its cause %q, after %q", full.Outcome, full.Cause, m.Kinds())
		}
		if want := 512*heap.KiB + m.SizeOf(table); full.Used() != want || m.Step() != collector.Idle {
			t.Errorf("%d bytes are used, want %d and no cycle", full.Used(), want)
		}
		m.Check(table)
	}, cms.InitiatingOccupancy(0))
}

func TestExplicitCollectionInterruptsMarking(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		m.CollectYoung()
		m.Step()
		if first, second := m.Collect(), m.Collect(); first.Outcome != cms.ConcurrentModeInterrupted || second.Outcome != collector.Completed {
			t.Errorf("the outcomes are %q and %q", first.Outcome, second.Outcome)
		}
	}, cms.InitiatingOccupancy(0))
}

// Half of old is free, so the guarantee holds, but in pieces that are too small.
func TestPromotionFailureCompacts(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 2000, heap.KiB)
		dropEverySecond(m, table)
		m.CollectYoung()
		m.Settle()
		m.Events = nil
		for i := 0; len(m.Events) < 2; i += 2 {
			m.Fill(table, i, 8*heap.KiB)
		}
		young, full := m.Events[0], m.Events[1]
		if young.Outcome != collector.PromotionFailed || full.Kind != collector.FullCollection || full.Cause != collector.AllocationFailure {
			t.Errorf("%s %s, then %s (%s)", young.Kind, young.Outcome, full.Kind, full.Cause)
		}
		if got := m.Heap().Stats().Fragmentation; got > 0.01 {
			t.Errorf("the fragmentation is still %v", got)
		}
		m.Check(table)
	}, cms.InitiatingOccupancy(0))
}

func TestEdenFollowsThePauseGoalThroughACycle(t *testing.T) {
	largestEden := func(goal time.Duration) (largest int64) {
		steptest.Run(t, cms.New(cms.PauseGoal(goal), cms.InitiatingOccupancy(0)), 24*heap.MiB, func(m *steptest.Mutator) {
			table := m.Keep(m.NewArray(heaptest.Array, 256))
			for i := range 8 << 10 {
				m.Fill(table, i%256, heap.KiB)
				m.Step()
			}
			for _, e := range m.Events {
				largest = max(largest, steptest.Space(e.Before, "eden").Used)
			}
		})
		return largest
	}
	if short, long := largestEden(time.Microsecond), largestEden(time.Hour); short > heap.MiB/2 || long < 6*heap.MiB {
		t.Errorf("Eden reached %d bytes with a short goal and %d with a long one", short, long)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for name, option := range map[string]cms.Option{
		"PauseGoal(-1ns)":          cms.PauseGoal(-1),
		"InitiatingOccupancy(-1)":  cms.InitiatingOccupancy(-1),
		"YoungSize(1048576)":       cms.YoungSize(heap.MiB),
		"NewRatio(0)":              cms.NewRatio(0),
		"SurvivorRatio(0)":         cms.SurvivorRatio(0),
		"TargetSurvivorRatio(101)": cms.TargetSurvivorRatio(101),
		"MaxTenuringThreshold(17)": cms.MaxTenuringThreshold(17),
		"PretenureSize(-1)":        cms.PretenureSize(-1),
	} {
		if _, err := heap.New(cms.New(option), heap.MaxSize(heap.MiB)); !errors.Is(err, heap.ErrBadOption) || !strings.Contains(err.Error(), "cms."+name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
