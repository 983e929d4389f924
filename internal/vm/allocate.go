package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

const (
	// chunk is how much is zeroed at a time: little enough to be in the
	// first-level cache still when it is filled.
	chunk = alloc.Page
	// maxBuffer is the most that a mutator asks for at a time.
	maxBuffer = 64 * alloc.Page
	// hugeAfter is how much a heap allocates before it takes huge pages.
	hugeAfter = 2 << 20 / alloc.WordBytes

	smallObject  = 16
	mediumObject = 128
)

// lane is one of a thread's allocation buffers.
//
//	counted <= Run.Start <= zeroed <= Run.End
type lane struct {
	alloc.Buffer
	counted alloc.Address // what lies below is in Thread.allocated
	zeroed  alloc.Address
	limit   alloc.Address // zeroed, or 0 if objects here need flags
	flags   object.Flags
}

func laneFor(s object.Shape, size alloc.Words) alloc.Lane {
	switch {
	case s.Header.Kind() >= object.Soft:
		return alloc.References
	case size > mediumObject:
		return alloc.Large
	case size > smallObject || s.Header.HasBytes():
		return alloc.Medium
	}
	return alloc.Small
}

// Create allocates an object whose first slots, counting padding and hidden
// ones, hold values. It may collect, and protects values if it does.
func (m *Mutator) Create(s object.Shape, values []object.Slot) alloc.Address {
	size := s.Size()
	which, cursor, limit := alloc.Small, &m.Cursor, m.Limit
	if limit != 0 && m.thread.heap.lanes {
		if which = laneFor(s, size); which != alloc.Small {
			l := &m.thread.lanes[which]
			cursor, limit = &l.Run.Start, l.limit
		}
	}
	a := *cursor
	if a.Add(size) > limit {
		return m.createSlowly(s, size, values)
	}
	*cursor = a.Add(size)
	m.Stamp++
	m.initialise(a, s, values)
	return a
}

func (m *Mutator) initialise(a alloc.Address, s object.Shape, values []object.Slot) {
	m.Graph.Format(a, s)
	for i, value := range values {
		*m.Graph.Slot(a, i) = value
	}
}

func (m *Mutator) createSlowly(s object.Shape, size alloc.Words, values []object.Slot) alloc.Address {
	m.Check()
	t := m.thread
	if m.Limit == 0 || t.alert.Load() {
		values = m.protect(values, m.pollAndForce)
	}
	which := alloc.Small
	if t.heap.lanes {
		which = laneFor(s, size)
	}
	l := &t.lanes[which]
	t.lanes[alloc.Small].Run.Start = m.Cursor
	t.count(l)
	if !l.Seek(size) {
		values = m.protect(values, func() { m.refill(l, alloc.Request{Min: size, Lane: which}) })
	}

	a := l.Run.Start
	l.Run.Start = a.Add(size)
	zeroed := min(l.Run.Start.Add(chunk), l.Run.End)
	clear(m.Graph.Words(alloc.Span{Start: max(l.zeroed, a), End: zeroed}))
	l.counted, l.zeroed, l.limit = l.Run.Start, zeroed, zeroed
	t.allocated += int64(size)
	if l.flags != 0 {
		l.limit = 0
		s.Header = s.Header.With(l.flags)
		if m.Graph.Format(a, s); len(values) > 0 && s.Header.Has(m.Mask) {
			t.arguments = append(t.arguments, values...)
			t.barrier.WriteRange(a, 0, t.arguments)
			t.arguments = t.arguments[:0]
		}
	}
	m.initialise(a, s, values)
	m.Cursor = t.lanes[alloc.Small].Run.Start
	m.advanceStamp()
	m.restoreLimit()
	return a
}

// protect runs fn with values as roots, and returns them updated.
func (m *Mutator) protect(values []object.Slot, fn func()) []object.Slot {
	t := m.thread
	if t.loans > 0 {
		m.checkMayCollect() // a listener's allocation must not disturb the one under way
	}
	t.arguments = append(t.arguments[:0], values...)
	defer func() { t.arguments = t.arguments[:0] }()
	fn()
	return t.arguments
}

// pollAndForce polls, and collects if CollectEvery says so.
func (m *Mutator) pollAndForce() {
	m.poll()
	t := m.thread
	if t.untilForced == 0 {
		return
	}
	if t.untilForced--; t.untilForced == 0 {
		t.untilForced = t.heap.Config.CollectEvery
		m.Collect(collector.Request{Cause: "Forced"})
	}
}

func (t *Thread) count(l *lane) {
	t.allocated += int64(l.Run.Start - l.counted)
	l.counted = l.Run.Start
}

// refill gives l a run of at least r.Min words, collecting if it must.
func (m *Mutator) refill(l *lane, r alloc.Request) {
	h := m.thread.heap
	if stepsByAllocation && h.concurrent != nil {
		m.Step()
	}
	if r.Min > h.Config.Max {
		panic(Failure{&OutOfMemoryError{
			Area: AreaHeap, Requested: r.Min.Bytes(), Used: h.Stats().Used, Limit: h.Config.Max.Bytes(),
			Advice: "the object is larger than the whole heap",
		}})
	}
	granted := func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		for !m.thread.grant(l, r) {
			if !h.stopping {
				return false
			}
			m.yield() // another mutator's collection may make room
		}
		return true
	}()
	if !granted {
		now := h.now()
		t := m.thread
		m.Inspect(func() error { return h.climb(now, r, func(r alloc.Request) bool { return t.grant(l, r) }) })
	}
}

// grant asks the collector to refill l. The heap's lock is held.
func (t *Thread) grant(l *lane, r alloc.Request) bool {
	h := t.heap
	// Buffers start small and stay a small share of the heap, so that mutators
	// do not run each other out of memory.
	share := h.Config.Min / alloc.Words(16*len(h.threads))
	r.Want = max(r.Min, min(max(share, alloc.Page/8), maxBuffer))
	if !h.hugePages && t.allocated+int64(r.Min) > hugeAfter && h.Config.Max >= 8*hugeAfter {
		h.hugePages = true
		h.Memory.UseHugePages()
	}
	t.count(l)
	ok := l.Refill(h.Collector, r)
	*l = lane{Buffer: l.Buffer, counted: l.Run.Start}
	if ok && h.barriers != nil {
		l.flags = h.barriers.BirthFlags(l.Run.Start)
	}
	if t.running {
		t.mutator.Cursor = t.lanes[alloc.Small].Run.Start
		t.mutator.restoreLimit()
	}
	return ok
}

// retireBuffers empties every thread's buffers, in a pause.
func (h *Heap) retireBuffers() {
	for _, t := range h.threads {
		for i := range t.lanes {
			l := &t.lanes[i]
			t.count(l)
			l.Retire(h.Collector)
			*l = lane{}
		}
	}
}
