package vm

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// callbacks is the program's code that collections have made due. The heap's
// lock guards it, so nothing starts before the pause that queued it has ended.
type callbacks struct {
	// A slow finalizer does not hold up the cleanups, which give memory back.
	cleanups, finalizers callbackQueue
	failedCallbacks      int
	unreported           error // the first failure since AwaitCallbacks
	attached             []*attachments
}

// callbackQueue runs callbacks in order, on a goroutine that exists only while
// there are some.
type callbackQueue struct {
	waiting          []callback
	queued, finished int
	draining         bool
	stuck            bool // a mutator gave up waiting for the present callback
}

type callback struct {
	run func() error
	// reached, if someone waits, is closed when run has ended.
	reached chan struct{}
}

func (q *callbackQueue) backlog() int { return q.queued - q.finished }

// schedule queues a callback. The lock is held.
func (h *Heap) schedule(q *callbackQueue, run func() error) {
	q.waiting = append(q.waiting, callback{run: run})
	if q.queued++; !q.draining {
		q.draining = true
		go h.drain(q)
	}
}

func (h *Heap) drain(q *callbackQueue) {
	h.mu.Lock()
	for len(q.waiting) > 0 {
		run := q.waiting[0].run
		h.mu.Unlock()
		err := guard(run, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.finishCallback(q, errGoexit)
			go h.drain(q)
		})
		h.mu.Lock()
		h.finishCallback(q, err)
	}
	q.waiting, q.draining = nil, false
	h.mu.Unlock()
}

var errGoexit = errors.New("it called runtime.Goexit")

// guard returns run's error or panic. If run ends the goroutine, it calls exited.
func guard(run func() error, exited func()) (err error) {
	returned := false
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		} else if !returned {
			exited()
		}
	}()
	err = run()
	returned = true
	return err
}

// noteOutcome counts a callback's failure, if it is one. The lock is held.
func (h *Heap) noteOutcome(err error) {
	if err != nil {
		if h.failedCallbacks++; h.unreported == nil {
			h.unreported = fmt.Errorf("%w: %w", ErrCallbackFailed, err)
		}
	}
}

func (h *Heap) finishCallback(q *callbackQueue, err error) {
	h.noteOutcome(err)
	if reached := q.waiting[0].reached; reached != nil {
		close(reached)
	}
	q.waiting[0] = callback{}
	q.waiting, q.stuck = q.waiting[1:], false
	q.finished++
}

// drained returns a channel that is closed once what is queued now has run, or
// nil if there is nothing. The lock is held.
func (q *callbackQueue) drained() <-chan struct{} {
	if len(q.waiting) == 0 {
		return nil
	}
	last := &q.waiting[len(q.waiting)-1]
	if last.reached == nil {
		last.reached = make(chan struct{})
	}
	return last.reached
}

// AwaitCallbacks waits for the callbacks that are due, and returns the first
// failure that it has not returned before.
func (h *Heap) AwaitCallbacks(ctx context.Context) error {
	h.releaseIfFinished() // a listener or an inspection may be delaying the unmapping
	h.mu.Lock()
	ends := [...]<-chan struct{}{h.finalizers.drained(), h.cleanups.drained()}
	h.mu.Unlock()
	for _, end := range ends {
		if end == nil {
			continue
		}
		select {
		case <-end:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	err := h.unreported
	h.unreported = nil
	return err
}

// worthAwaiting reports whether t, short of memory, should wait for q. The
// lock is held.
func (t *Thread) worthAwaiting(q *callbackQueue) bool {
	itself := q == &t.heap.finalizers && t.context == Finalizing
	return q.backlog() > 0 && !q.stuck && !itself
}

// awaitBacklog gives q's callbacks the chance to free memory, and reports
// whether there were any. It gives up on one that takes the stall timeout,
// since that may be waiting for m. It may collect.
func (m *Mutator) awaitBacklog(q *callbackQueue) bool {
	h := m.thread.heap
	h.mu.Lock()
	if !m.thread.worthAwaiting(q) {
		h.mu.Unlock()
		return false
	}
	end, finished := q.drained(), q.finished
	h.mu.Unlock()

	for stuck := false; !stuck && !m.Await(end, time.After(h.Config.StallTimeout)); {
		h.mu.Lock()
		stuck, finished = q.finished == finished, q.finished
		q.stuck = stuck
		h.mu.Unlock()
	}
	return true
}
