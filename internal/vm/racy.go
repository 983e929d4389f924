package vm

import (
	"unsafe"

	"github.com/gckit-go/gckit/alloc"
)

// raiseAlert asks a thread's mutator to poll. The heap's lock is held.
//
// Zeroing the limits races with the mutator, which spares the fast path an
// atomic operation. If the write is lost, the mutator sees the alert when it
// finishes its chunk, or the next attempt gets through.
//
//go:norace
func (t *Thread) raiseAlert() {
	if t.running {
		t.alert.Store(true)
		for i := range t.mutator.Windows {
			t.mutator.Windows[i].Limit, t.mutator.Windows[i].Zeroed = 0, 0
		}
	}
}

// allocatedSoFar returns the words that a thread has allocated. It is exact if
// the thread is stopped or is the caller's, and otherwise within a few chunks.
//
//go:norace
func (t *Thread) allocatedSoFar() int64 {
	total := t.allocated
	for i := range t.lanes {
		cursor := t.lanes[i].Run.Start
		if t.running {
			cursor = t.mutator.Windows[i].Cursor
		}
		if uncounted := cursor - t.lanes[i].counted; uncounted <= alloc.Address(maxChunk) {
			total += int64(uncounted)
		}
	}
	return total
}

// CodeOf returns the address of a function's code. Unlike package reflect, it
// does not make the closure escape.
func CodeOf[T any](fn func(T) error) uintptr {
	if fn == nil {
		return 0
	}
	return **(**uintptr)(unsafe.Pointer(&fn))
}
