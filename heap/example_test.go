package heap_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
)

// Build A → B → C, drop the link to B, and see that B and C are freed.
func Example() {
	node := heap.Record("Node", heap.Slots("next"))
	h, err := heap.New(immix.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	err = h.Run(func(m *heap.Mutator) error {
		a := m.Keep(m.New(node, m.New(node, m.New(node))))
		fmt.Println("freed", m.Collect().Freed(), "bytes")
		m.Store(a, 0, heap.Nil)
		fmt.Println("freed", m.Collect().Freed(), "bytes")
		return nil
	})
	fmt.Println(h.Stats().Used, "bytes are left;", err)
	// Output:
	// freed 0 bytes
	// freed 32 bytes
	// 16 bytes are left; <nil>
}

func ExampleMutator_Keep() {
	h, _ := heap.New(immix.New())
	defer h.Close()
	err := h.Run(func(m *heap.Mutator) error {
		kept := m.Keep(m.New(pair, heap.Int(1)))
		plain := m.New(pair, heap.Int(2))
		m.New(pair) // may collect
		fmt.Println(m.Load(kept, 0))
		fmt.Println(m.Load(plain, 0))
		return nil
	})
	fmt.Println(errors.Is(err, heap.ErrStaleRef))
	// Output:
	// 1
	// true
}

func ExampleMutator_Try() {
	h, _ := heap.New(immix.New(), heap.MaxSize(heap.MiB))
	defer h.Close()
	_ = h.Run(func(m *heap.Mutator) error {
		err := m.Try(func() error {
			for list := heap.Nil; ; {
				list = m.New(pair, heap.Int(0), list)
			}
		})
		fmt.Println(errors.Is(err, heap.ErrOutOfMemory), m.Len(m.NewArray(vector, 1000)))
		return nil
	})
	// Output: true 1000
}

func ExampleHeap_Subscribe() {
	h, _ := heap.New(immix.New())
	defer h.Close()
	h.Subscribe(func(e heap.Event) { fmt.Println(e.Kind, e.Cause, e.Freed()) })
	_ = h.Run(func(m *heap.Mutator) error {
		m.NewArray(vector, 100)
		m.Collect()
		return nil
	})
	// Output: Full Explicit 408
}
