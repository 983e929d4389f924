package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// QueueID is how a reference names its queue. Zero is no queue.
type QueueID uint32

// Queue holds cleared references, as roots, until they are polled. It needs no
// limit of its own, as each entry is a quarter the size of what it holds.
type Queue struct {
	Block
	ID      QueueID
	arrival chan struct{} // closed by the next reference, if someone waits
}

// NewQueue returns an empty queue.
func (m *Mutator) NewQueue() *Queue {
	q := &Queue{Block: Block{RootSet: RootSet{Kind: RootInternal, Name: "reference queue"}}}
	m.Hold(&q.Block)
	h := q.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.queues == nil {
		h.queues = map[QueueID]*Queue{}
	}
	for q.ID == 0 || h.queues[q.ID] != nil {
		h.lastQueue++
		q.ID = h.lastQueue
	}
	h.queues[q.ID] = q
	return q
}

// add runs in a pause.
func (q *Queue) add(a alloc.Address) {
	q.Slots = append(q.Slots, object.Slot(a))
	q.heap.noteRevived(&q.Block, len(q.Slots)-1)
	q.heap.roots.touch(&q.Block)
	q.wake()
}

func (q *Queue) wake() {
	if q.arrival != nil {
		close(q.arrival)
		q.arrival = nil
	}
}

// Poll removes the oldest reference. If there is none, it returns Nil and a
// channel that is closed when it is worth trying again.
func (q *Queue) Poll() (object.Slot, <-chan struct{}) {
	q.heap.mu.Lock()
	defer q.heap.mu.Unlock()
	if len(q.Slots) > 0 {
		oldest := q.Slots[0]
		q.heap.tapRoots(&RootSet{Slots: q.Slots[:1]}, false)
		q.Slots = q.Slots[1:]
		return oldest, nil
	}
	q.Slots = nil
	if q.arrival == nil {
		q.arrival = make(chan struct{})
	}
	arrival := q.arrival
	if q.state.Load() == released {
		q.wake()
	}
	return object.Nil, arrival
}

// Len returns how many references are waiting.
func (q *Queue) Len() int {
	q.heap.mu.Lock()
	defer q.heap.mu.Unlock()
	return len(q.Slots)
}

// Release drops the waiting references, and those that would come later.
func (q *Queue) Release() {
	q.heap.mu.Lock()
	defer q.heap.mu.Unlock()
	if q.state.Load() != released {
		delete(q.heap.queues, q.ID)
	}
	q.release()
	q.Slots = nil
	q.wake()
}
