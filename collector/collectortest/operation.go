package collectortest

import "github.com/gckit-go/gckit/collector/object"

// operation is a kind of step. One whose register holds the wrong sort of value
// does nothing, and indexes wrap, so any subset of a program is a program.
type operation struct {
	// format prints a step. It is given the registers A, B and C, then N and M.
	format string
	weight int
	most   int // the largest N
	action
}

type action struct {
	// needs is what register A should hold first, and makes what it holds then.
	// They let the generator write few steps that do nothing.
	needs, makes sort
	run          func(*machine, step)
}

// sort is a class of objects. Zero is none.
type sort uint8

const (
	anything sort = 1 + iota
	withSlots
	reference
	ephemeron
)

func (s sort) includes(n *node) bool {
	switch {
	case n == nil:
		return false
	case s == withSlots:
		return len(n.slots) > 0
	case s == reference:
		return n.kind() >= object.Soft && n.kind() <= object.Phantom
	case s == ephemeron:
		return n.kind() == object.Ephemeron
	}
	return true
}

func always(run func(*machine, step)) action { return action{run: run} }

// assign sets register A.
func assign(makes sort, compute func(*machine, step) value) action {
	return action{makes: makes, run: func(m *machine, s step) { m.setRegister(s.A, compute(m, s)) }}
}

// on runs if register A holds the right sort of object.
func on(needs sort, run func(*machine, step, *node)) action {
	return action{needs: needs, run: func(m *machine, s step) {
		if n := m.registers[s.A].object; needs.includes(n) {
			run(m, s, n)
		}
	}}
}

// atSlot runs if register A holds an object with slots, and picks one of them.
func atSlot(run func(m *machine, s step, n *node, i int)) action {
	return on(withSlots, func(m *machine, s step, n *node) { run(m, s, n, s.N%len(n.slots)) })
}
