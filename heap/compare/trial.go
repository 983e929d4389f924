package compare

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/replay"
	"github.com/gckit-go/gckit/internal/access"
)

// errTooSmall says that a collector cannot lay out its spaces in a heap.
var errTooSmall = errors.New("the heap is too small for the collector")

// trial is one run of a workload.
type trial struct {
	time           time.Duration
	stats          heap.Stats
	pauses         []Pause
	peak           int64
	marked, copied int64

	// Only an untimed run has these.
	barrierHits   int64
	fragmentation float64
	live          replay.Census
}

// try runs the workload on a new heap. A size of 0 lets the heap grow.
func (b *bench) try(c Collector, size int64, untimed bool) (t trial, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s on %s: %w", b.workload.Name, c.Name, err)
		}
	}()
	h, err := b.newHeap(c, size)
	if err != nil {
		return t, err
	}
	defer h.Close()
	barrierHits := func() int64 { return 0 }
	if untimed {
		barrierHits = access.Heap(h).CountBarrierHits()
	}
	// What earlier runs left on Go's heap is not this run's to pay for.
	runtime.GC()

	var checksum uint64
	err = h.RunContext(b.ctx, func(m *heap.Mutator) (err error) {
		stop := watch(h, untimed)
		checksum, err = b.workload.Run(m)
		if t = stop(); err == nil && untimed {
			m.Collect()
			t.live = replay.Live(m)
		}
		return err
	})
	if err != nil {
		return t, err
	}
	t.barrierHits = barrierHits()
	if b.checkedOn == "" {
		b.checksum, b.checkedOn = checksum, c.Name
	}
	if checksum != b.checksum {
		return t, fmt.Errorf("%w: the checksum is %x, but was %x on %s; a collector is faulty, or the workload is not deterministic",
			ErrDisagreement, checksum, b.checksum, b.checkedOn)
	}
	return t, nil
}

func (b *bench) newHeap(c Collector, size int64) (*heap.Heap, error) {
	if size == 0 {
		return heap.New(c.New(), b.Options...)
	}
	// The default limit on stacks shrinks with the heap, which would make a
	// deep recursion fail for a reason that is not the collector's.
	const stackLimit = 1 << 21
	options := append([]heap.Option{heap.StackLimit(stackLimit)}, b.Options...)
	h, err := heap.New(c.New(), append(options, heap.MinSize(size), heap.MaxSize(size))...)
	if errors.Is(err, heap.ErrBadOption) && size >= smallestHeap && size < largestHeap {
		if roomy, again := heap.New(c.New(), b.Options...); again == nil {
			return nil, errors.Join(errTooSmall, err, roomy.Close())
		}
	}
	return h, err
}

// watch starts the clock and follows h's pauses until stop is called.
func watch(h *heap.Heap, untimed bool) (stop func() trial) {
	var (
		mu sync.Mutex // a concurrent collector announces pauses from its own goroutine
		t  trial
	)
	start := time.Now()
	origin := start.Sub(access.Heap(h).Created)
	cancel := h.Subscribe(func(e heap.Event) {
		var fragmentation float64
		if untimed {
			fragmentation = h.Stats().Fragmentation
		}
		mu.Lock()
		defer mu.Unlock()
		t.pauses = append(t.pauses, Pause{max(e.Start-origin, 0), e.Pause, e.Used() + e.Freed(), e.Used()})
		t.peak = max(t.peak, collector.Total(e.Before).Capacity, collector.Total(e.After).Capacity)
		t.marked += e.Marked
		t.copied += e.Copied
		t.fragmentation = max(t.fragmentation, fragmentation)
	})
	return func() trial {
		elapsed := time.Since(start)
		cancel()
		stats := h.Stats()
		mu.Lock()
		defer mu.Unlock()
		done := t
		done.time, done.stats, done.pauses, done.peak = elapsed, stats, slices.Clip(t.pauses), max(t.peak, stats.Capacity)
		return done
	}
}
