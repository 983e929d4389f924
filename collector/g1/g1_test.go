package g1_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/g1"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/steptest"
	"github.com/google/go-cmp/cmp"
)

const region = 64 * heap.KiB

// run gives body a heap of 64 regions.
func run(t *testing.T, body func(*steptest.Mutator), options ...g1.Option) {
	t.Helper()
	steptest.Run(t, g1.New(append(options, g1.RegionSize(region))...), 64*region, body)
}

// oldTable returns a table of n arrays of 1 KiB, which fill old regions in order.
func oldTable(m *steptest.Mutator, n int) heap.Ref {
	table := m.Keep(m.NewArray(heaptest.Array, n))
	for i := range n {
		m.Fill(table, i, heap.KiB)
	}
	m.Collect()
	m.Events = nil
	return table
}

// cycle runs from Concurrent Start until the mixed pauses have ended.
func cycle(m *steptest.Mutator) {
	m.CollectYoung()
	m.Settle()
	for m.CollectYoung().Kind != g1.ConcurrentStart {
	}
	m.Events = m.Events[:len(m.Events)-1]
}

func TestCycleFreesEmptyRegionsAndEvacuatesSparseOnes(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 2048)
		for i := range 2048 {
			if i < 1024 || i%4 != 0 {
				m.Store(table, i, heap.Nil)
			}
		}
		cycle(m)
		want := []collector.Kind{g1.ConcurrentStart, g1.Remark, g1.Cleanup, g1.PrepareMixed, g1.Mixed}
		if diff := cmp.Diff(want, slices.Compact(m.Kinds())); diff != "" {
			t.Errorf("pauses (-want +got):\n%s", diff)
		}
		if freed := m.Find(g1.Cleanup).Freed(); freed < 13*region {
			t.Errorf("Cleanup freed %d bytes of a dead MiB", freed)
		}
		if used := m.Heap().Stats().Used; used > 256*heap.KiB+6*region {
			t.Errorf("%d bytes are used, and 256 KiB are live", used)
		}
		m.Check(table)
	}, g1.InitiatingOccupancy(0))
}

// No pause can meet this goal, so each takes the one region that it must.
func TestMixedPausesTakeTheEmptiestFirst(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := oldTable(m, 2048)
		for i := range 2048 {
			if keep := 8 + (i/256*5)%8*4; i%64 >= keep {
				m.Store(table, i, heap.Nil)
			}
		}
		cycle(m)
		var copied []int64
		for _, e := range m.Events {
			if e.Kind == g1.Mixed {
				copied = append(copied, e.Copied)
			}
		}
		if len(copied) < 16 || !slices.IsSorted(copied) || copied[len(copied)-1] < 2*copied[0] {
			t.Errorf("mixed pauses copied %v", copied)
		}
		m.Check(table)
	}, g1.InitiatingOccupancy(0), g1.PauseGoal(time.Nanosecond))
}

// The edges into candidates change at every point of the rebuild and between
// the mixed pauses, which also move their holders.
func TestRememberedSetsFollowStoresAndMoves(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		const n = 1024
		pairs, weak := m.Keep(m.NewArray(heaptest.Array, n)), m.Keep(m.NewArray(heap.WeakArray("Weak"), n))
		padding := m.Keep(m.NewArray(heaptest.Array, n))
		for i := range n {
			m.Store(pairs, i, m.New(heaptest.Pair, heap.Int(i)))
			m.Store(weak, i, m.Load(pairs, i))
			m.Fill(padding, i, heap.KiB)
			if i%32 == 0 {
				m.Collect()
			}
		}
		m.Collect()
		for i := range n {
			m.Store(padding, i, heap.Nil)
		}
		m.Events = nil
		partner := make([]int, n)
		for turn := 1; !m.Saw(g1.Mixed) || m.Events[len(m.Events)-1].Kind == g1.Mixed; turn++ {
			for i := turn % 7; i < n; i += 7 {
				partner[i] = 1 + (i*31+turn*97)%(n-1)
				m.Store(m.Load(pairs, i), 1, m.Load(pairs, partner[i]))
			}
			if m.Step() == collector.Idle || turn%5 == 0 {
				m.CollectYoung()
			}
		}
		for i, want := range partner {
			pair := m.Load(pairs, i)
			if !m.Same(m.Load(weak, i), pair) || want != 0 && m.Load(m.Load(pair, 1), 0).Int() != want {
				t.Fatalf("pair %d has lost an edge", i)
			}
		}
	}, g1.InitiatingOccupancy(0), g1.PauseGoal(time.Nanosecond))
}

func TestMarkingStartsAtTheInitiatingOccupancy(t *testing.T) {
	for _, percent := range []int{20, 45} {
		run(t, func(m *steptest.Mutator) {
			table := m.Keep(m.NewArray(heaptest.Array, 4096))
			for i := 0; !m.Saw(g1.ConcurrentStart); i++ {
				m.Fill(table, i, heap.KiB)
			}
			e := m.Find(g1.ConcurrentStart)
			if got := int(100 * steptest.Space(e.Before, "old").Used / (64 * region)); got < percent-3 || got > percent+5 || e.Cause != g1.EvacuationPause {
				t.Errorf("marking started at %d%% for %q, want %d%%", got, e.Cause, percent)
			}
		}, g1.InitiatingOccupancy(percent), g1.YoungSize(2*region))
	}
}

func TestHumongousObjectsDieYoungOrAtCleanup(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := m.Keep(m.NewArray(heaptest.Array, 2))
		m.Fill(table, 0, region/2+8)
		for range 100 {
			m.Fill(table, 1, 3*region)
		}
		for _, e := range m.Events {
			if e.Cause != g1.HumongousAllocation || e.Kind == collector.FullCollection || e.Copied > heap.KiB {
				t.Fatalf("a %s pause for %q copied %d bytes", e.Kind, e.Cause, e.Copied)
			}
		}
		m.Settle()
		m.Store(table, 1, heap.Nil)
		m.CollectYoung()
		m.Settle()
		if got := steptest.Space(m.Heap().Stats().Spaces, "humongous"); got.Used != region/2+8 || got.Capacity != region {
			t.Errorf("the humongous space is %+v", got)
		}
		m.Check(table)
	}, g1.InitiatingOccupancy(0))
}

// concurrent is all that a heap sees of the collector.
type concurrent interface {
	collector.Collector
	collector.Generational
	collector.Barriers
	collector.Concurrent
}

// cramped is a collector whose evacuations find no room while full is set.
type cramped struct {
	concurrent
	collector.Host
	full bool
}

func (c *cramped) Init(host collector.Host) error {
	c.Host = host
	return c.concurrent.Init(c)
}

func (c *cramped) RefuseEvacuation() bool { return c.full }

// Every kind of evacuating pause fails, and the cycle goes on regardless.
func TestEvacuationFailureNeedsNoFullCollection(t *testing.T) {
	c := &cramped{concurrent: g1.New(g1.RegionSize(region), g1.InitiatingOccupancy(0)).(concurrent)}
	steptest.Run(t, c, 128*region, func(m *steptest.Mutator) {
		table := oldTable(m, 2048)
		for i := range 1024 {
			m.Store(table, 2*i, heap.Nil)
		}
		c.full = true
		pair := m.NewLocal(m.New(heaptest.Pair))
		for i := 0; !m.Saw(g1.Mixed); i++ {
			// The pair stayed in a region that is old now, so its store must be remembered.
			next := m.Keep(m.New(heaptest.Pair, heap.Int(i)))
			young := m.New(heaptest.Pair, heap.Int(i))
			m.Store(pair.Get(m.Mutator), 1, young)
			e := m.CollectYoung()
			if e.Outcome != g1.ToSpaceExhausted || m.Load(m.Load(pair.Get(m.Mutator), 1), 0).Int() != i {
				t.Fatalf("the outcome of a %s pause is %q", e.Kind, e.Outcome)
			}
			if pair.Set(m.Mutator, next); i > 0 {
				m.Settle()
			}
		}
		c.full = false
		cycle(m)
		if m.Check(table); m.Saw(collector.FullCollection) {
			t.Errorf("the pauses are %q", m.Kinds())
		}
	})
}

func TestFullCollectionIsTheLastResort(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		table := m.Keep(m.NewArray(heaptest.Array, 3000))
		// Marking never gets a step, so old garbage piles up.
		for i := 0; !m.Saw(collector.FullCollection); i++ {
			m.Fill(table, i%3000, heap.KiB)
		}
		failed, full := m.Events[len(m.Events)-2], m.Events[len(m.Events)-1]
		if failed.Outcome != g1.ToSpaceExhausted || failed.Cause != g1.EvacuationPause || full.Cause != g1.CompactionPause {
			t.Errorf("%s (%s) %s, then %s (%s)", failed.Kind, failed.Cause, failed.Outcome, full.Kind, full.Cause)
		}
		if want := 3000*heap.KiB + m.SizeOf(table); full.Used() != want {
			t.Errorf("%d bytes are used, want %d", full.Used(), want)
		}
		m.Check(table)
	})
}

func TestCompactionMovesHumongousObjectsAndLosesNoRoom(t *testing.T) {
	run(t, func(m *steptest.Mutator) {
		const size = region + region/4
		table := m.Keep(m.NewArray(heaptest.Array, 64))
		n := 0
		err := m.Try(func() error {
			for ; ; n++ {
				m.Fill(table, n, size)
			}
		})
		if !errors.Is(err, heap.ErrOutOfMemory) || n != 64*region/size {
			t.Fatalf("%d arrays fitted: %v", n, err)
		}
		for i := 0; i < n; i += 2 {
			m.Store(table, i, heap.Nil)
		}
		m.Fill(table, 0, 24*size)
		m.Check(table)

		// The objects now lie across regions, which mixed pauses must leave alone.
		for i := 0; i < n; i += 3 {
			m.Store(table, i, heap.Nil)
		}
		cycle(m)
		m.Check(table)
	}, g1.InitiatingOccupancy(0))
}

func TestEdenFollowsThePauseGoal(t *testing.T) {
	pauses := func(goal time.Duration) (n int) {
		steptest.Run(t, g1.New(g1.PauseGoal(goal)), 32*heap.MiB, func(m *steptest.Mutator) {
			table := m.Keep(m.NewArray(heaptest.Array, 256))
			for i := range 16 << 10 {
				m.Fill(table, i%256, heap.KiB)
			}
			n = len(m.Events)
		})
		return n
	}
	if short, long := pauses(time.Microsecond), pauses(time.Hour); short < 32 || long > 2 {
		t.Errorf("%d pauses with a short goal and %d with a long one", short, long)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for name, option := range map[string]g1.Option{
		"PauseGoal(0s)":            g1.PauseGoal(0),
		"RegionSize(5000)":         g1.RegionSize(5000),
		"RegionSize(2048)":         g1.RegionSize(2048),
		"RegionSize(1048576)":      g1.RegionSize(heap.MiB),
		"InitiatingOccupancy(101)": g1.InitiatingOccupancy(101),
		"YoungSize(-1)":            g1.YoungSize(-1),
		"SurvivorRatio(0)":         g1.SurvivorRatio(0),
		"TargetSurvivorRatio(101)": g1.TargetSurvivorRatio(101),
		"MaxTenuringThreshold(17)": g1.MaxTenuringThreshold(17),
	} {
		if _, err := heap.New(g1.New(option), heap.MaxSize(heap.MiB)); !errors.Is(err, heap.ErrBadOption) || !strings.Contains(err.Error(), "g1."+name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
