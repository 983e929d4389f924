package heap_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

// The ways to hold an object, and what becomes of one that is not held.
func Example_holdingObjects() {
	var (
		pair   = heap.Record("Pair", heap.Slots("car", "cdr")) // usable in any heap
		point  = heap.Record("Point", heap.Slots("next"), heap.Words("x", "y"))
		vector = heap.Array("Vector")
	)

	h, err := heap.New(generational.New(), heap.MaxSize(64*heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	err = h.Run(func(m *heap.Mutator) error {
		p := m.Keep(m.New(pair, heap.Int(1), heap.Nil)) // kept: good until this frame ends
		m.Store(p, 1, m.NewArray(vector, 100))
		w := m.Keep(refs.NewWeak(m, p))
		global := roots.NewHandle(m, p) // outlives Run
		defer global.Release()

		q := m.New(point) // not kept, so stale after the next line
		m.Collect()

		target := refs.Get(m, w)
		fmt.Println(target.IsNil(), m.Same(target, global.Get(m)), m.Load(target, 0).Int())
		m.Word(q, 0)
		return nil
	})
	fmt.Println(errors.Is(err, heap.ErrOutOfMemory), errors.Is(err, heap.ErrStaleRef))
	// Output:
	// false true 1
	// false true
}
