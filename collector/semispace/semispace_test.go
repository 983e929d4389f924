package semispace_test

import (
	"fmt"

	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/heap"
)

// A collection touches the live objects alone.
func Example() {
	h, err := heap.New(semispace.New())
	if err != nil {
		panic(err)
	}
	defer h.Close()
	cell := heap.Record("Cell", heap.Slots("next"))
	_ = h.Run(func(m *heap.Mutator) error {
		m.Keep(m.New(cell))
		for range 1000 {
			m.New(cell)
		}
		e := m.Collect()
		fmt.Println("copied", e.Copied, "and freed", e.Freed())
		return nil
	})
	// Output: copied 16 and freed 16000
}
