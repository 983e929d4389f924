// Package steptest runs a concurrent collector by hand, for its tests: nothing
// marks until the test says so.
package steptest

import (
	"slices"
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/vm"
)

// Mutator is a mutator that also drives the collector, and has its pauses so far.
type Mutator struct {
	*heap.Mutator
	T      testing.TB
	Events []heap.Event
}

// Run calls body on a heap of a fixed size. In a test it is verified and poisoned.
func Run(t testing.TB, c collector.Collector, size int64, body func(*Mutator)) {
	t.Helper()
	manual := access.Option(func(c *vm.Config) error {
		c.ManualSteps = true
		return nil
	})
	options := []heap.Option{heap.MinSize(size), heap.MaxSize(size), manual}
	if _, timed := t.(*testing.B); !timed {
		options = append(options, heap.Verify(), heap.Poison())
	}
	h := heaptest.New(t, c, options...)
	defer h.Close()
	m := &Mutator{T: t}
	h.Subscribe(func(e heap.Event) { m.Events = append(m.Events, e) })
	if err := h.Run(func(inner *heap.Mutator) error {
		m.Mutator = inner
		body(m)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

// Step runs one step, and the pause that it asks for.
func (m *Mutator) Step() collector.Progress { return access.Mutator(m.Mutator).Step() }

// Settle steps until the collector is idle.
func (m *Mutator) Settle() {
	for m.Step() != collector.Idle {
	}
}

// Kinds returns the kinds of the pauses so far.
func (m *Mutator) Kinds() (kinds []collector.Kind) {
	for _, e := range m.Events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

// Find returns the first pause of a kind, and the test fails if there is none.
func (m *Mutator) Find(kind collector.Kind) heap.Event {
	m.T.Helper()
	i := slices.Index(m.Kinds(), kind)
	if i < 0 {
		m.T.Fatalf("no %q pause among %q", kind, m.Kinds())
	}
	return m.Events[i]
}

// Saw reports whether there has been a pause of a kind.
func (m *Mutator) Saw(kind collector.Kind) bool { return slices.Contains(m.Kinds(), kind) }

// Fill stores in slot i of table a byte array of about size bytes, which Check can recognise.
func (m *Mutator) Fill(table heap.Ref, i, size int) {
	b := m.NewArray(heaptest.Bytes, size-16)
	m.SetByte(b, 0, byte(i))
	m.SetByte(b, size-17, byte(i>>8))
	m.Store(table, i, b)
}

// Check fails the test unless each slot of table is Nil or as Fill left it.
func (m *Mutator) Check(table heap.Ref) {
	m.T.Helper()
	for i := range m.Len(table) {
		if b := m.Load(table, i); !b.IsNil() && (m.Byte(b, 0) != byte(i) || m.Byte(b, m.Len(b)-1) != byte(i>>8)) {
			m.T.Fatalf("slot %d holds another's bytes", i)
		}
	}
}

// Space returns the space with the given name.
func Space(spaces []collector.Space, name string) collector.Space {
	return spaces[slices.IndexFunc(spaces, func(s collector.Space) bool { return s.Name == name })]
}
