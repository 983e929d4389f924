package refs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var (
	pair = heap.Record("Pair", heap.Slots("car", "cdr"))
	text = heap.ByteArray("Text")
)

// demonstrate runs fn on a new heap.
func demonstrate(fn func(*heap.Mutator)) {
	h, err := heap.New(immix.New(), heap.MaxSize(4*heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	if err := h.Run(func(m *heap.Mutator) error { fn(m); return nil }); err != nil {
		log.Fatal(err)
	}
}

// settle collects, and waits for the callbacks that this makes due.
func settle(m *heap.Mutator) {
	h := m.Heap()
	m.Collect()
	m.Blocking(func() {
		if err := h.AwaitCallbacks(context.Background()); err != nil {
			log.Fatal(err)
		}
	})
}

func Example() {
	demonstrate(func(m *heap.Mutator) {
		target := m.NewLocal(m.NewString(text, "here"))
		weak := m.Keep(refs.NewWeak(m, target.Get(m)))
		m.Collect()
		fmt.Println(m.StringOf(refs.Get(m, weak)))

		target.Set(m, heap.Nil)
		m.Collect()
		fmt.Println(refs.Get(m, weak))
	})
	// Output:
	// here
	// nil
}

func ExampleQueue() {
	demonstrate(func(m *heap.Mutator) {
		queue := refs.NewQueue(m)
		defer queue.Release()
		m.Keep(refs.NewPhantom(m, m.New(pair), queue, refs.WithPayload(heap.Int(7))))
		m.Collect()
		for r := queue.Poll(m); !r.IsNil(); r = queue.Poll(m) {
			fmt.Println("close descriptor", refs.Payload(m, r))
		}
	})
	// Output: close descriptor 7
}

func ExampleWeakMap() {
	demonstrate(func(m *heap.Mutator) {
		notes := refs.WeakMap(m.Keep(refs.NewWeakMap(m)))
		key := m.NewLocal(m.New(pair))
		note := m.New(pair, key.Get(m)) // leads back to its key
		notes.Set(m, key.Get(m), note)
		m.Collect()
		fmt.Println(notes.Len(m))

		key.Set(m, heap.Nil)
		m.Collect()
		fmt.Println(notes.Len(m))
	})
	// Output:
	// 1
	// 0
}

func ExampleSoftCache() {
	demonstrate(func(m *heap.Mutator) {
		pages := refs.NewSoftCache[int](m)
		defer pages.Release()
		for number := range 100 { // 25 times what the heap holds
			if _, ok := pages.Get(m, number); !ok {
				pages.Set(m, number, m.NewArray(text, heap.MiB))
			}
		}
		_, first := pages.Get(m, 0)
		_, last := pages.Get(m, 99)
		fmt.Println(first, last)
	})
	// Output: false true
}

func ExampleAddCleaner() {
	demonstrate(func(m *heap.Mutator) {
		refs.AddCleaner(m, m.New(pair), func() { fmt.Println("gone") })
		settle(m)
	})
	// Output: gone
}

func ExampleAddFinalizer() {
	demonstrate(func(m *heap.Mutator) {
		saved := roots.NewHandle(m, heap.Nil)
		defer saved.Release()
		refs.AddFinalizer(m, m.NewString(text, "back again"), func(dead refs.Finalized) error {
			return dead.Run(func(m *heap.Mutator, target heap.Ref) error {
				saved.Set(m, target)
				return nil
			})
		})
		settle(m)
		fmt.Println(m.StringOf(saved.Get(m)))
	})
	// Output: back again
}
