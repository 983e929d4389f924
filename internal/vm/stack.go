package vm

import "github.com/gckit-go/gckit/collector/object"

// Stack is a mutator's local roots.
type Stack struct {
	Operands []object.Slot
	// Floor is where the current frame's operands start.
	Floor uint
	Kept  []Cell
}

// Cell holds a kept reference or a local, or marks the start of a frame.
type Cell struct {
	Stamp uint64
	Value object.Slot
	// OuterFloor is, at the start of a frame, the floor to go back to.
	OuterFloor uint32
}

const (
	cellBytes    = 16
	operandBytes = 4
	// idleEntries is the largest stack that an idle thread holds on to.
	idleEntries = 1 << 12
)

// Frame identifies a frame by its first cell.
type Frame struct {
	Stamp uint64
	// Cell is the index of that cell, and Floor is the frame's own.
	Cell, Floor uint32
}

// AddCell appends a cell and returns a kept reference to it.
func (m *Mutator) AddCell(value object.Slot, outerFloor uint32) Ref {
	return inlineRef(func() Ref {
		if len(m.Kept) == cap(m.Kept) || m.NextKept%KeptStampBlock == 0 {
			m.GrowKept()
		}
		n, stamp := len(m.Kept), m.NextKept
		m.Kept = m.Kept[:n+1]
		m.Kept[n] = Cell{stamp, value, outerFloor}
		m.NextKept = stamp + 1
		return Ref{Stamp: stamp, Value: Value(n + 1)}
	})
}

// inlineRef gets a body inlined whatever its size; see inline.go in package heap.
func inlineRef(body func() Ref) Ref { return body() }

// GrowKept makes room and a stamp for one more cell.
func (m *Mutator) GrowKept() {
	m.Check()
	m.renewKeptStamp()
	m.Kept = grow(m, m.Kept, cellBytes)
}

// PushSlowly pushes an operand, making room for it.
func (m *Mutator) PushSlowly(value object.Slot) {
	m.Check()
	m.Operands = append(grow(m, m.Operands, operandBytes), value)
}

func grow[T any](m *Mutator, entries []T, entryBytes int64) []T {
	if len(entries) < cap(entries) {
		return entries
	}
	h := m.thread.heap
	size := min(max(2*len(entries), 16), h.Config.StackLimit)
	if size <= len(entries) {
		panic(m.stackOverflow())
	}
	if c := m.thread.coroutine; c != nil {
		c.Charge(int64(size-len(entries)) * entryBytes)
	}
	return append(make([]T, 0, size), entries...)
}

// Enter starts a frame.
func (m *Mutator) Enter() Frame {
	r := m.AddCell(object.Nil, uint32(m.Floor))
	m.Floor = uint(len(m.Operands))
	return Frame{r.Stamp, uint32(r.Value - 1), uint32(m.Floor)}
}

// TryLeave ends f and the frames inside it, and reports whether f was open.
func (m *Mutator) TryLeave(f Frame) bool {
	if uint(f.Cell) >= uint(len(m.Kept)) || m.Kept[f.Cell].Stamp != f.Stamp {
		return false
	}
	m.Floor = uint(m.Kept[f.Cell].OuterFloor)
	m.Kept, m.Operands = m.Kept[:f.Cell], m.Operands[:f.Floor]
	return true
}

// Try runs fn in a frame of its own, and returns its error or failure.
func (m *Mutator) Try(fn func() error) (err error) {
	m.Check()
	defer Recover(&err) // already, as there may be no room for the frame
	frame, coroutine := m.Enter(), m.thread.coroutine
	defer func() {
		m.SwitchBack(coroutine)
		m.TryLeave(frame)
	}()
	return fn()
}

func (s *Stack) empty() {
	if cap(s.Operands)+cap(s.Kept) > idleEntries {
		*s = Stack{}
	}
	s.Operands, s.Floor, s.Kept = s.Operands[:0], 0, s.Kept[:0]
}
