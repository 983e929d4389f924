package generational_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
)

// The rules themselves are checked against a real JVM, in package hotspot.

var bytes = heap.ByteArray("Bytes")

func Example() {
	h, _ := heap.New(generational.New(generational.MaxTenuringThreshold(2)))
	defer h.Close()
	_ = h.Run(func(m *heap.Mutator) error {
		m.Keep(m.NewArray(bytes, 1000))
		for range 3 {
			fmt.Println("promoted", m.CollectYoung().Tenuring.Promoted)
		}
		return nil
	})
	// Output:
	// promoted 0
	// promoted 0
	// promoted 1016
}

// run calls fn on a heap that starts at initial bytes and may grow to 32 MiB,
// and returns its pauses.
func run(t *testing.T, initial int64, fn func(*heap.Mutator), options ...generational.Option) (events []heap.Event) {
	t.Helper()
	h, err := heap.New(generational.New(options...), heap.MinSize(initial), heap.MaxSize(32*heap.MiB))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	h.Subscribe(func(e heap.Event) { events = append(events, e) })
	if err := h.Run(func(m *heap.Mutator) error { fn(m); return nil }); err != nil {
		t.Fatal(err)
	}
	return events
}

func capacity(spaces []collector.Space, name string) int64 {
	return spaces[slices.IndexFunc(spaces, func(s collector.Space) bool { return s.Name == name })].Capacity
}

func churn(m *heap.Mutator) {
	for range 64 * heap.KiB {
		m.NewArray(bytes, heap.KiB)
	}
}

func TestHandlePromotionFailureDecidesTheGamble(t *testing.T) {
	for gamble, want := range map[bool]collector.Outcome{true: collector.Completed, false: collector.Skipped} {
		events := run(t, 32*heap.MiB, func(m *heap.Mutator) {
			m.Keep(m.NewArray(bytes, 18*heap.MiB)) // old then has less room than Eden has garbage
			churn(m)
		}, generational.HandlePromotionFailure(gamble))
		if events[0].Outcome != want || (events[1].Kind == collector.FullCollection) == gamble {
			t.Errorf("gamble %v: the first pauses are %+v and %+v", gamble, events[0].Report, events[1].Report)
		}
	}
}

func TestFreeRatioGrowsAtOnceAndShrinksInSteps(t *testing.T) {
	var sizes []int64
	run(t, 6*heap.MiB, func(m *heap.Mutator) {
		held := m.NewLocal(m.NewArray(bytes, 9*heap.MiB-16))
		for range 5 {
			sizes = append(sizes, capacity(m.Collect().After, "old")/heap.MiB)
			held.Set(m, heap.Nil)
		}
	}, generational.FreeRatio(50, 70))
	if want := []int64{18, 18, 16, 11, 4}; !slices.Equal(sizes, want) {
		t.Errorf("old went through %v MiB, not %v", sizes, want)
	}
}

// The goals are extreme, so that the machine's speed does not matter.
func TestGoalsResizeEden(t *testing.T) {
	for name, c := range map[string]struct {
		goals []generational.Option
		want  int
	}{
		"none":                 {nil, 0},
		"throughput unmet":     {[]generational.Option{generational.ThroughputGoal(1 << 30)}, +1},
		"pause unmet":          {[]generational.Option{generational.PauseGoal(1), generational.ThroughputGoal(1 << 30)}, -1},
		"pause met, with room": {[]generational.Option{generational.PauseGoal(time.Hour), generational.ThroughputGoal(1 << 30)}, +1},
	} {
		if c.want < 0 && coarseClock() {
			continue
		}
		events := run(t, 6*heap.MiB, churn, c.goals...)
		first, last := capacity(events[0].Before, "eden"), capacity(events[len(events)-1].After, "eden")
		if c.want == 0 && last != first || c.want > 0 && last < 4*first || c.want < 0 && last > first/4 {
			t.Errorf("%s: Eden went from %d to %d bytes", name, first, last)
		}
	}
}

// coarseClock reports whether a short pause may seem to take no time.
func coarseClock() bool {
	start := time.Now()
	for time.Since(start) == 0 {
	}
	return time.Since(start) > 100*time.Microsecond
}

func TestErgonomicsCollectsBeforePromotionCouldFail(t *testing.T) {
	events := run(t, 32*heap.MiB, func(m *heap.Mutator) {
		for range 20 {
			frame := m.Enter()
			for range 50 {
				m.Keep(m.NewArray(bytes, 100*heap.KiB))
			}
			m.Leave(frame)
		}
	}, generational.Parallel(), generational.ThroughputGoal(1<<30))
	fulls := 0
	for _, e := range events {
		if e.Kind == collector.FullCollection {
			fulls++
		}
		if e.Outcome != collector.Completed || (e.Cause == generational.Ergonomics) != (e.Kind == collector.FullCollection) {
			t.Errorf("a pause was %+v", e.Report)
		}
	}
	if fulls == 0 {
		t.Error("there was no full collection")
	}
}

func TestOverheadLimitFailsAndRecovers(t *testing.T) {
	run(t, 32*heap.MiB, func(m *heap.Mutator) {
		var oom *heap.OutOfMemoryError
		err := m.Try(func() error {
			for range 26 {
				m.Keep(m.NewArray(bytes, heap.MiB))
			}
			churn(m)
			return nil
		})
		if fulls := m.Heap().Stats().FullCollections; !errors.As(err, &oom) || !oom.Thrashing || fulls < 5 || fulls > 7 {
			t.Errorf("got %v after %d full collections", err, fulls)
		}
		churn(m)
	}, generational.OverheadLimit(0, 20))
}

func TestBadOptionsAreNamed(t *testing.T) {
	for name, option := range map[string]generational.Option{
		"YoungSize":            generational.YoungSize(8 * heap.MiB),
		"InitialYoungSize":     generational.InitialYoungSize(-1),
		"NewRatio":             generational.NewRatio(0),
		"SurvivorRatio":        generational.SurvivorRatio(0),
		"TargetSurvivorRatio":  generational.TargetSurvivorRatio(101),
		"MaxTenuringThreshold": generational.MaxTenuringThreshold(17),
		"PretenureSize":        generational.PretenureSize(-1),
		"FreeRatio":            generational.FreeRatio(70, 40),
		"PauseGoal":            generational.PauseGoal(0),
		"ThroughputGoal":       generational.ThroughputGoal(-1),
		"OverheadLimit":        generational.OverheadLimit(98, 200),
	} {
		_, err := heap.New(generational.New(option), heap.MaxSize(8*heap.MiB))
		if !errors.Is(err, heap.ErrBadOption) || !strings.Contains(err.Error(), "generational."+name+"(") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
