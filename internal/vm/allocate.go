package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/internal/machine"
)

const (
	// minChunk and maxChunk bound the size of a window. A busy mutator takes
	// the most, which processors clear fastest and which still fits in the
	// first-level cache. A quiet one leaves pages untouched.
	minChunk = alloc.Page
	maxChunk = 8 * alloc.Page
	// maxBuffer is the most that a mutator asks for at a time.
	maxBuffer = 64 * alloc.Page
	// hugeAfter is how much a heap allocates before it takes huge pages.
	hugeAfter = 2 << 20 / alloc.WordBytes

	// finalizerWaits is how often one allocation waits for finalizers, which
	// may be making more of themselves.
	finalizerWaits = 4

	smallObject  alloc.Words = 16
	mediumObject alloc.Words = 128
)

// lane is one of a thread's allocation buffers.
//
//	counted <= Run.Start <= Run.End
type lane struct {
	alloc.Buffer
	counted alloc.Address // what lies below is in Thread.allocated
	zeroed  alloc.Address // what lies from Run.Start to here is zero
	limit   alloc.Address // at most Run.End, or 0 if objects here need flags
	flags   object.Flags
}

// LaneFor returns the lane of an object.
func LaneFor(h object.Header, size alloc.Words) alloc.Lane {
	switch {
	case size > mediumObject:
		return alloc.Large
	case size > smallObject || h.HasBytes():
		return alloc.Medium
	case h.Kind() >= object.Soft:
		return alloc.References
	}
	return alloc.Small
}

// Window returns the window that serves a lane.
func (m *Mutator) Window(lane alloc.Lane) *Window { return &m.Windows[lane&m.LaneMask%alloc.Lanes] }

// Reserve takes size words for an object, all of which the caller must write.
// It returns 0 if that needs Create, and never collects.
func (m *Mutator) Reserve(lane alloc.Lane, size alloc.Words) alloc.Address {
	w := m.Window(lane)
	if w.Cursor.Add(size) > w.Limit && !m.widen(lane&m.LaneMask, size) {
		return 0
	}
	a := w.Cursor
	w.Cursor = a.Add(size)
	m.Stamp++
	return a
}

// Create allocates an object whose first slots, counting padding and hidden
// ones, hold values. It may collect, and protects values if it does.
func (m *Mutator) Create(s object.Shape, values []object.Slot) alloc.Address {
	size := s.Size()
	lane := LaneFor(s.Header, size) & m.LaneMask
	a := m.Reserve(lane, size)
	if a == 0 {
		return m.createSlowly(s, size, values)
	}
	if w := m.Window(lane); w.Cursor > w.Zeroed {
		// More of its kind will follow, so zero the rest of the window too.
		l := &m.thread.lanes[lane]
		l.zero(m.Graph, alloc.Span{Start: a, End: l.limit})
		w.Zeroed = l.limit
	}
	m.initialise(a, s, values)
	return a
}

func (m *Mutator) initialise(a alloc.Address, s object.Shape, values []object.Slot) {
	m.Graph.Format(a, s)
	for i, value := range values {
		*m.Graph.Slot(a, i) = value
	}
}

// widen moves a lane's window on within its buffer, so that it has size words.
// It reports false if that takes more: a refill, a pause or flags.
func (m *Mutator) widen(lane alloc.Lane, size alloc.Words) bool {
	w, t := &m.Windows[lane], m.thread
	if w.Limit == 0 || t.alert.Load() || m.Stamp >= t.renewStampAt {
		return false
	}
	l := &t.lanes[lane]
	l.Run.Start = w.Cursor
	chunk := t.chunk()
	if t.count(l); l.flags != 0 || size > chunk || t.nearSample() || !l.Seek(size) {
		return false
	}
	if next := l.frame(chunk); !machine.OrderedStores {
		// A racing reader may see a reference before the header that it leads
		// to, and must not take what was there before for one.
		l.zero(m.Graph, next)
	}
	*w = l.window()
	return true
}

// chunk returns how far to move a window on.
func (t *Thread) chunk() alloc.Words {
	if t.sampleAt != 0 {
		return minChunk
	}
	return alloc.Words(min(max(t.allocated>>4, int64(minChunk)), int64(maxChunk)))
}

// frame makes the next n words, or the rest of the run, the lane's window.
func (l *lane) frame(n alloc.Words) alloc.Span {
	next, _ := l.Run.Cut(n)
	l.counted, l.limit = next.Start, next.End
	return next
}

func (l *lane) window() Window {
	return Window{Cursor: l.Run.Start, Limit: l.limit, Zeroed: min(l.zeroed, l.limit)}
}

// zero makes sure that s, which starts at the latest object, is zero.
func (l *lane) zero(g object.Graph, s alloc.Span) {
	if s.Start = max(l.zeroed, s.Start); s.Start < s.End {
		clear(g.Words(s))
		l.zeroed = s.End
	}
}

func (m *Mutator) createSlowly(s object.Shape, size alloc.Words, values []object.Slot) alloc.Address {
	m.Check()
	t, which := m.thread, LaneFor(s.Header, size)&m.LaneMask
	w, l := &m.Windows[which], &t.lanes[which]
	if w.Limit == 0 || t.alert.Load() {
		values = m.protect(values, m.pollAndForce)
	}
	l.Run.Start = w.Cursor
	if t.count(l); !l.Seek(size) {
		values = m.protect(values, func() { m.refill(alloc.Request{Min: size, Lane: which}) })
	}

	a := l.Run.Start
	l.zero(m.Graph, l.frame(size))
	l.Run.Start = a.Add(size)
	t.count(l)
	w.Cursor = l.Run.Start
	if l.flags != 0 {
		l.limit = 0
		s.Header = s.Header.With(l.flags)
		if m.Graph.Format(a, s); len(values) > 0 && s.Header.Has(t.heap.mask) {
			t.arguments = append(t.arguments, values...)
			t.ownBarrier().WriteRange(a, 0, t.arguments)
			t.arguments = t.arguments[:0]
		}
	}
	if m.initialise(a, s, values); t.tap != nil {
		t.tap.Allocated(m.Stack, a, len(values))
	}
	m.offerSample(a)
	m.advanceStamp()
	m.restoreLimits()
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

// refill gives a lane a run of at least r.Min words, collecting if it must.
func (m *Mutator) refill(r alloc.Request) {
	h := m.thread.heap
	if stepsByAllocation && h.concurrent != nil {
		m.Step()
	}
	tooLarge := r.Min > h.Config.Max
	if tooLarge && !h.Config.HotSpotRules {
		m.runOut(&OutOfMemoryError{
			Area: AreaHeap, Requested: r.Min.Bytes(), Used: h.Stats().Used, Limit: h.Config.Max.Bytes(),
			Advice: "the object is larger than the whole heap",
		})
	}
	granted := !tooLarge && func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		for !m.thread.grant(r) {
			if !h.stopping {
				return false
			}
			m.yield() // another mutator's collection may make room
		}
		return true
	}()
	// Objects that await their finalizers are freed by the collection after.
	for tries := 0; !granted; tries++ {
		now := h.now()
		var err error
		hopeless := false
		m.Inspect(func() error {
			err = h.climb(now, r, m.thread.grant)
			hopeless = tries == finalizerWaits || h.Config.HotSpotRules || !m.thread.worthAwaiting(&h.finalizers)
			return nil
		})
		if granted = err == nil; !granted && hopeless {
			m.runOut(err)
		} else if !granted {
			m.awaitBacklog(&h.finalizers)
		}
	}
}

// grant asks the collector to refill a lane. The heap's lock is held.
func (t *Thread) grant(r alloc.Request) bool {
	h, l := t.heap, &t.lanes[r.Lane]
	// Buffers start small and stay a small share of the heap, so that mutators
	// do not run each other out of memory.
	share := h.Config.Min / alloc.Words(16*(len(h.threads)-len(h.idle)))
	r.Want = max(r.Min, min(max(share, alloc.Page/8), maxBuffer))
	if !h.hugePages && t.allocated+int64(r.Min) > hugeAfter && h.Config.Max >= 8*hugeAfter {
		h.hugePages = true
		h.Memory.UseHugePages()
	}
	t.count(l)
	ok := l.Refill(h.wrapped, r)
	*l = lane{Buffer: l.Buffer, counted: l.Run.Start}
	if ok && h.barriers != nil {
		l.flags = h.barriers.BirthFlags(l.Run.Start)
	}
	if t.running {
		t.mutator.Windows[r.Lane].Cursor = l.Run.Start
		t.mutator.restoreLimits()
	}
	return ok
}

// retireBuffers empties every thread's buffers, in a pause.
func (h *Heap) retireBuffers() {
	for _, t := range h.threads {
		for i := range t.lanes {
			l := &t.lanes[i]
			t.count(l)
			l.Retire(h.wrapped)
			*l = lane{}
		}
	}
}
