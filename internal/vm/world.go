package vm

import (
	"fmt"
	"runtime"
	"strings"
	"time"
)

// awaitStart waits until no pause is pending. The lock is held.
func (h *Heap) awaitStart() {
	for h.stopping {
		h.feelPause()
		h.changed.Wait()
	}
}

// feelPause starts the clock of a pause that has held nobody up so far.
func (h *Heap) feelPause() {
	if h.unfelt {
		h.unfelt, h.pauseStart = false, time.Now()
	}
}

func (h *Heap) stopRunning() {
	if h.running--; h.running == 0 && h.stopping {
		h.changed.Broadcast()
	}
}

// wakeWaiters lets those who wait for a change look at the clock.
func (h *Heap) wakeWaiters() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.changed.Broadcast()
}

func (h *Heap) alertAll() {
	for _, t := range h.threads {
		t.raiseAlert()
	}
}

// pause stops the world and runs work. The lock is held, and the caller is not
// counted as running.
func (h *Heap) pause(work func() error) error {
	h.awaitStart()
	h.stopping, h.pauseStart = true, time.Now()
	defer func() {
		h.stopping, h.unfelt = false, false
		h.changed.Broadcast()
	}()
	if err := h.awaitMutators(); err != nil {
		return err
	}
	h.feelPause()
	return work()
}

func (h *Heap) awaitMutators() error {
	if h.running == 0 {
		return h.closed
	}
	tick := time.AfterFunc(time.Hour, h.wakeWaiters)
	defer tick.Stop()
	for h.running > 0 && h.closed == nil {
		waited := time.Since(h.pauseStart)
		if waited >= h.Config.StallTimeout {
			return h.stalled()
		}
		h.alertAll()
		tick.Reset(min(max(waited/4, time.Millisecond), h.Config.StallTimeout-waited))
		h.changed.Wait()
	}
	return h.closed
}

func (h *Heap) stalled() error {
	var stuck []string
	for _, t := range h.threads {
		if t.running {
			stuck = append(stuck, "the Run of "+t.Entry())
		}
	}
	if stuck == nil {
		stuck = []string{"the collector's Step, or a listener,"}
	}
	return fmt.Errorf("%w: %s held up a pause for %v; wait (on a lock, a channel, I/O or another Run) inside Mutator.Blocking, "+
		"and call Mutator.Safepoint in long loops that do not allocate",
		ErrStalled, strings.Join(stuck, " and "), h.Config.StallTimeout)
}

// Entry names the function that was passed to the thread's Run, and its place.
func (t *Thread) Entry() string {
	fn := runtime.FuncForPC(t.entry)
	if fn == nil {
		return "an unknown function"
	}
	file, line := fn.FileLine(t.entry)
	return fmt.Sprintf("%s at %s:%d", fn.Name(), file, line)
}

// Inspect runs fn while the world is stopped, with the heap's lock held. The
// caller must not be a running mutator of this heap.
func (h *Heap) Inspect(fn func() error) error {
	h.mu.Lock()
	h.users++
	defer func() {
		h.users--
		_ = h.unlockAndUnmap()
	}()
	return h.pause(fn)
}

// Inspect is [Heap.Inspect] for a running mutator. It may collect, in that
// another mutator's pause may come first.
func (m *Mutator) Inspect(fn func() error) {
	m.checkMayCollect()
	h := m.thread.heap
	err := func() error {
		h.mu.Lock()
		defer h.mu.Unlock()
		m.suspend()
		defer m.resume()
		return h.pause(fn)
	}()
	if h.hasEvents.Load() {
		m.Lend(h.announce)
	}
	if err != nil {
		panic(&Failure{err})
	}
}
