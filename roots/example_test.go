package roots_test

import (
	"fmt"
	"iter"
	"log"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/roots"
)

var (
	pair = heap.Record("Pair", heap.Slots("car", "cdr"))
	text = heap.ByteArray("Text")
)

func newHeap() *heap.Heap {
	h, err := heap.New(immix.New(), heap.MaxSize(heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	return h
}

func run(h *heap.Heap, fn func(*heap.Mutator)) {
	if err := h.Run(func(m *heap.Mutator) error { fn(m); return nil }); err != nil {
		log.Fatal(err)
	}
}

// A handle carries an object from one Run to the next.
func Example() {
	h := newHeap()
	defer h.Close()

	var greeting *roots.Handle
	run(h, func(m *heap.Mutator) {
		greeting = roots.NewHandle(m, m.NewString(text, "hello"), roots.Named("greeting"))
	})
	defer greeting.Release()
	run(h, func(m *heap.Mutator) {
		m.Collect()
		fmt.Println(m.StringOf(greeting.Get(m)))
	})
	// Output: hello
}

func ExampleScope() {
	h := newHeap()
	defer h.Close()

	err := h.Run(func(m *heap.Mutator) error {
		var scope roots.Scope
		defer scope.Release()
		constants := roots.NewSlice(m, roots.In(&scope), roots.OfKind(roots.KindConstantPool))
		globals := roots.NewMap[string](m, roots.In(&scope), roots.Named("globals"))

		i := constants.Append(m, m.NewString(text, "pi"))
		globals.Set(m, "name", constants.Get(m, i))
		m.NewArray(text, 2*heap.MiB) // fails
		return nil
	})
	fmt.Println(err != nil, h.Stats().RootBytes)
	// Output: true 0
}

var lastResult = roots.NewStatic("last result")

func ExampleStatic() {
	a, b := newHeap(), newHeap()
	defer a.Close()
	defer b.Close()

	run(a, func(m *heap.Mutator) { lastResult.Set(m, heap.Int(42)) })
	run(a, func(m *heap.Mutator) { fmt.Println(lastResult.Get(m)) })
	run(b, func(m *heap.Mutator) { fmt.Println(lastResult.Get(m)) })
	// Output:
	// 42
	// nil
}

// A generator keeps its own locals while its caller enters and leaves frames.
func ExampleSwitch() {
	h := newHeap()
	defer h.Close()

	run(h, func(m *heap.Mutator) {
		next, stop := iter.Pull(func(yield func(heap.Ref) bool) {
			list := m.NewLocal(heap.Nil)
			for i := 1; yield(list.Get(m)); i++ {
				list.Set(m, m.New(pair, heap.Int(i), list.Get(m)))
			}
		})
		defer stop()
		stack := roots.NewStack(m, roots.Named("generator"))
		defer stack.Release()
		resume := func() heap.Ref {
			defer roots.Switch(m, roots.Switch(m, stack))
			list, _ := next()
			return list
		}

		for range 3 {
			frame := m.Enter()
			resume()
			m.Collect()
			m.Leave(frame)
		}
		for list := resume(); !list.IsNil(); list = m.Load(list, 1) {
			fmt.Print(m.Load(list, 0))
		}
	})
	// Output: 321
}
