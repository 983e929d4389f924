package trace

import "github.com/gckit-go/gckit/alloc"

// copyBuffer is how much a worker takes from a target at a time.
const copyBuffer = 4 * alloc.Page

// target is a worker's place in a space that receives copies.
type target struct {
	alloc.Buffer
	space alloc.Allocator
	// refused is the smallest size that the space has had no room for.
	refused alloc.Words
	old     bool
	// overflow takes objects that would waste much of the main buffer.
	overflow *target
}

func newTarget(space alloc.Allocator, old bool) target {
	if space == nil {
		return target{}
	}
	return target{space: space, refused: ^alloc.Words(0), old: old}
}

// isFull reports whether it is no use asking t for size words.
func (t *target) isFull(size alloc.Words) bool { return size >= t.refused && size > t.Run.Size() }

func (t *target) retire() {
	if t.overflow != nil {
		t.overflow.retire()
	}
	t.Retire(t.space)
}

// makeRoom returns a target with size words free, starting with t, or nil.
func (w *worker) makeRoom(t *target, size alloc.Words) *target {
	if t == &w.to {
		if room := w.extend(t, size); room != nil {
			return room
		}
	}
	return w.extend(&w.promote, size)
}

func (w *worker) extend(t *target, size alloc.Words) *target {
	if t.Run.Size() >= size {
		return t
	}
	want := max(size, copyBuffer)
	if w.size > 1 && t.Run.Size() > copyBuffer/32 {
		// With several workers the rest of a buffer cannot be given back.
		if t.overflow == nil {
			t.overflow = &target{space: t.space, refused: t.refused, old: t.old}
		}
		t, want = t.overflow, size
	}
	if t.Seek(size) {
		return t
	}
	if size >= t.refused {
		return nil
	}
	w.targets.Lock()
	defer w.targets.Unlock()
	if w.faults != nil && w.plan.Recover && w.faults.RefuseEvacuation() {
		return nil
	}
	if !t.Refill(t.space, alloc.Request{Min: size, Want: want, Urgent: true}) {
		t.refused = size
		return nil
	}
	return t
}
