package vm

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// Mutator holds what fast paths need. It lasts for one Run.
//
//	        Enter                  safepoint, Blocking
//	idle ---------> running <---------------------------> suspended
//	        Exit       |
//	ended <------------+
//
// Unless it is running its state is in its Thread, where a pause can change
// it, and these fields are zero. That fails every fast path.
type Mutator struct {
	Graph object.Graph
	Stamp uint64
	Mask  object.Flags
	// Windows is where each lane allocates.
	Windows [alloc.Lanes]Window
	// LaneMask is zero if the collector wants everything in the first lane.
	LaneMask alloc.Lane
	Stack
	NextKept uint64
	thread   *Thread // nil once ended
}

// Window is memory to allocate from. It is free from Cursor to Limit, and known
// to be zero from Cursor to Zeroed. Making both ends zero calls for the slow
// path, and may be done from another goroutine.
type Window struct {
	Cursor, Limit, Zeroed alloc.Address
	_                     alloc.Address // so that indexing needs no multiplication
}

// Thread is the part of a mutator that is reused from one Run to the next.
type Thread struct {
	heap    *Heap
	mutator *Mutator // nil while idle
	entry   uintptr  // the code of the function passed to Run
	running bool
	// alert says that the mutator should stop, or has been cancelled.
	alert   atomic.Bool
	context context.Context
	// loans is the depth of callbacks in which collecting is forbidden.
	loans    int
	activity *activity

	stamp, nextKept          uint64
	renewStampAt, stampBlock uint64
	stack                    Stack
	coroutine                *Coroutine // the stack in use, or nil for the Run's own
	home                     Stack      // the Run's own stack, while another is in use

	lanes       [alloc.Lanes]lane
	allocated   int64 // words, apart from the lanes' uncounted ones
	untilForced int   // allocations until CollectEvery strikes
	sampleAt    int64 // the count of allocated words that brings a sample, or 0
	arguments   []object.Slot
	scratch     []object.Slot
	barrier     collector.Barrier
	keepAlive   collector.KeepAliveBarrier
	tap         ThreadTap
}

// Enter starts m, a zero Mutator, for the function whose code is at entry.
func (h *Heap) Enter(m *Mutator, entry uintptr) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.awaitStart(); h.closed != nil {
		return h.closed
	}
	if h.Memory == nil {
		return fmt.Errorf("%w: it is a zero Heap; make one with heap.New", ErrClosed)
	}
	var t *Thread
	if n := len(h.idle); n > 0 {
		t, h.idle = h.idle[n-1], h.idle[:n-1]
	} else {
		t = h.newThread()
	}
	h.users++
	t.mutator, t.entry, m.thread = m, entry, t
	m.resume()
	return nil
}

func (h *Heap) newThread() *Thread {
	t := &Thread{heap: h, untilForced: h.Config.CollectEvery}
	if h.barriers != nil {
		t.barrier = h.barriers.NewBarrier()
		t.keepAlive, _ = t.barrier.(collector.KeepAliveBarrier)
	}
	t.attachTap()
	t.planSample()
	h.threads = append(h.threads, t)
	return t
}

// Exit ends m.
func (m *Mutator) Exit() {
	t := m.thread
	h := t.heap
	if t.coroutine != nil {
		m.switchTo(nil)
	}
	if t.activity != nil {
		t.activity.end()
		t.activity = nil
	}
	h.mu.Lock()
	m.suspend()
	if t.stack.empty(); t.tap != nil {
		t.tap.Suspended(t.stack, nil)
	}
	t.mutator, t.context, t.arguments, m.thread = nil, nil, t.arguments[:0], nil
	h.idle = append(h.idle, t)
	h.users--
	_ = h.unlockAndUnmap() // there is nobody to tell, and nothing to be done
}

// Cancel makes m fail at its next safepoint once ctx is done. It returns a
// function that must be called before Exit.
func (m *Mutator) Cancel(ctx context.Context) (stop func() bool) {
	t := m.thread
	t.context = ctx
	return context.AfterFunc(ctx, func() {
		t.heap.mu.Lock()
		defer t.heap.mu.Unlock()
		t.raiseAlert()
	})
}

// Context returns the context that cancels m.
func (m *Mutator) Context() context.Context {
	if m.Check(); m.thread.context == nil {
		return context.Background()
	}
	return m.thread.context
}

// Heap returns m's heap, or fails if m is not running.
func (m *Mutator) Heap() *Heap {
	m.Check()
	return m.thread.heap
}

// Check fails unless m is running.
func (m *Mutator) Check() {
	if m.Stamp == 0 {
		panic(BadRef{})
	}
}

// Inactive is the failure of a mutator that is not running.
func Inactive() *Failure {
	return Failf(ErrInactive, "it was used after its Run returned, or inside Blocking; "+
		"use it only while it runs, and pass objects to a later Run in a roots.Handle")
}

// suspend hands m's state to its thread. The heap's lock is held.
func (m *Mutator) suspend() {
	t := m.thread
	for i, w := range &m.Windows {
		t.lanes[i].Run.Start = w.Cursor
	}
	t.stamp, t.nextKept, t.stack = m.Stamp, m.NextKept, m.Stack
	m.Stamp, m.Windows, m.NextKept, m.Stack = 0, [alloc.Lanes]Window{}, 0, Stack{}
	if t.running = false; t.tap != nil {
		t.tap.Suspended(t.stack, t.arguments)
	}
	t.heap.stopRunning()
}

// resume is the reverse of suspend. The heap's lock is held, outside a pause.
func (m *Mutator) resume() {
	t := m.thread
	h := t.heap
	h.running++
	t.running = true
	if alert := h.closed != nil || t.context != nil && t.context.Err() != nil; alert != t.alert.Load() {
		t.alert.Store(alert)
	}
	m.Graph, m.Mask, m.LaneMask = h.Graph, h.mask, h.laneMask
	if t.tap != nil {
		m.Mask |= object.EveryObject
		t.tap.Resumed()
	}
	m.Stack, m.Stamp, m.NextKept = t.stack, t.stamp, t.nextKept
	for i := range m.Windows {
		m.Windows[i].Cursor = t.lanes[i].Run.Start
	}
	m.advanceStamp()
	m.renewKeptStamp()
	m.restoreLimits()
}

// restoreLimits opens or closes the allocation fast paths.
func (m *Mutator) restoreLimits() {
	t := m.thread
	open := t.unhindered()
	for i := range m.Windows {
		var ends Window
		if open {
			ends = t.lanes[i].window()
		}
		m.Windows[i].Limit, m.Windows[i].Zeroed = ends.Limit, ends.Zeroed
	}
}

// unhindered reports whether the fast paths may be taken.
func (t *Thread) unhindered() bool { return t.loans == 0 && !t.watched() && !t.alert.Load() }

// watched reports whether every allocation must take the slow path.
func (t *Thread) watched() bool { return t.tap != nil || t.untilForced > 0 || t.nearSample() }

// Safepoint lets a pause happen, and makes plain references stale.
func (m *Mutator) Safepoint() {
	if m.Stamp == 0 || !m.thread.unhindered() {
		m.poll()
	}
	m.advanceStamp()
}

// poll is the start of every slow path that may collect.
func (m *Mutator) poll() {
	m.checkMayCollect()
	if t := m.thread; t.alert.Load() {
		t.heap.mu.Lock()
		m.yield()
		t.heap.mu.Unlock()
		m.checkWanted()
	}
	if tap := m.thread.tap; tap != nil {
		tap.Poll(m)
	}
	m.restoreLimits()
}

// yield waits out any pause. The heap's lock is held.
func (m *Mutator) yield() {
	m.suspend()
	m.thread.heap.awaitStart()
	m.resume()
}

func (m *Mutator) checkMayCollect() {
	if m.Check(); m.thread.loans > 0 {
		panic(Failf(ErrInactive, "a call that may collect was made while bytes were lent or a listener ran; make it afterwards"))
	}
}

// checkWanted fails if the heap has closed or the context is done.
func (m *Mutator) checkWanted() {
	t := m.thread
	if !t.alert.Load() {
		return
	}
	t.heap.mu.Lock()
	closed := t.heap.closed
	t.heap.mu.Unlock()
	if closed != nil {
		panic(&Failure{closed})
	}
	if t.context != nil && t.context.Err() != nil {
		panic(&Failure{fmt.Errorf("mutator stopped: %w", context.Cause(t.context))})
	}
}

// Blocking runs fn with m suspended, so that pauses need not wait for it.
func (m *Mutator) Blocking(fn func()) {
	m.checkMayCollect()
	h := m.thread.heap
	func() {
		h.mu.Lock()
		m.suspend()
		h.mu.Unlock()
		defer func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.awaitStart()
			m.resume()
		}()
		fn()
	}()
	m.checkWanted()
}

// Lend runs fn, during which no object moves, since calls that may collect fail.
func (m *Mutator) Lend(fn func()) {
	m.Check()
	m.thread.loans++
	m.restoreLimits()
	defer func() {
		m.thread.loans--
		m.restoreLimits()
	}()
	fn()
}
