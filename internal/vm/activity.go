package vm

import (
	"slices"
	"time"

	"github.com/gckit-go/gckit/alloc"
)

// activity is what a Run has beyond its stack. Most have none.
type activity struct {
	thread *Thread
	name   string
	daemon bool
	calls  []Call // on the Run's own stack

	// locks roots the objects whose monitors are held, in the order of held.
	// After them comes the one that is awaited, if there is one.
	locks Block
	held  []*monitor
	// forgiven counts the locks that a failed Wait did not take back. Their
	// deferred Unlocks must not hide that failure with one of their own.
	forgiven int
	monitors *monitors
	// These are guarded by the lock of monitors.
	awaited *monitor
	state   ThreadState
}

func (m *Mutator) activity() *activity {
	m.Check()
	t := m.thread
	if t.activity == nil {
		t.activity = &activity{thread: t}
	}
	return t.activity
}

// end gives up the monitors that are still held.
func (a *activity) end() {
	for len(a.held) > 0 {
		a.monitors.Lock()
		a.vacate(a.held[len(a.held)-1])
		a.monitors.Unlock()
	}
	a.locks.Release()
}

// Name returns the name of m's thread, which may be empty.
func (m *Mutator) Name() string {
	if m.Check(); m.thread.activity == nil {
		return ""
	}
	return m.thread.activity.name
}

// SetName names m's thread.
func (m *Mutator) SetName(name string) { m.activity().name = name }

// Become makes m a named thread, which runs the function whose code is at entry.
func (m *Mutator) Become(name string, daemon bool, entry uintptr) {
	a := m.activity()
	a.name, a.daemon = name, daemon
	h := m.thread.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	m.thread.entry = entry
}

// Await waits until ready or timeout yields, and reports whether it was ready.
// It fails if the heap closes or the context is done. It may collect.
func (m *Mutator) Await(ready <-chan struct{}, timeout <-chan time.Time) (ok bool) {
	closed, cancelled := m.Heap().Done(), m.Context().Done()
	m.Blocking(func() {
		select {
		case <-ready:
			ok = true
		case <-timeout:
		case <-closed:
		case <-cancelled:
		}
	})
	return ok
}

// ThreadState is what a thread is doing about monitors, in Java's words.
type ThreadState uint8

// The states.
const (
	Runnable     ThreadState = iota
	Blocked                  // it wants a monitor that another holds
	Waiting                  // for a notification
	TimedWaiting             // for a notification or a timeout
)

func (s ThreadState) String() string {
	return [...]string{"RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING"}[s]
}

// ThreadInfo describes one Run that is in progress. Its addresses are good
// until the pause ends.
type ThreadInfo struct {
	// Thread is what the Run's root sets name.
	Thread *Thread
	// Name is empty unless the program gave one; see [Thread.Entry].
	Name   string
	Daemon bool
	State  ThreadState
	// Calls is the named frames of the stack in use, innermost first. Their
	// positions refer to the root set of that stack.
	Calls []Call
	// Held is the objects whose monitors the thread holds.
	Held []alloc.Address
	// Awaited is the object whose monitor it is blocked or waiting on, or 0,
	// and Holder is the thread that holds that monitor, or nil.
	Awaited alloc.Address
	Holder  *Thread
}

// Threads describes every Run in progress, in a pause.
func (h *Heap) Threads() []ThreadInfo {
	var infos []ThreadInfo
	for _, t := range h.threads {
		if t.mutator == nil {
			continue
		}
		info := ThreadInfo{Thread: t}
		if calls := t.calls(); calls != nil {
			info.Calls = slices.Clone(openCalls(*calls, t.stack.Kept))
			slices.Reverse(info.Calls)
		}
		if t.activity != nil {
			t.activity.describe(&info)
		}
		infos = append(infos, info)
	}
	return infos
}

func (a *activity) describe(info *ThreadInfo) {
	info.Name, info.Daemon = a.name, a.daemon
	if a.monitors == nil {
		return
	}
	a.monitors.Lock()
	defer a.monitors.Unlock()
	for i := range a.held {
		info.Held = append(info.Held, a.locks.Slots[i].Address())
	}
	if a.awaited != nil {
		info.State, info.Awaited = a.state, a.locks.Slots[len(a.held)].Address()
		if owner := a.awaited.owner; owner != nil {
			info.Holder = owner.thread
		}
	}
}
