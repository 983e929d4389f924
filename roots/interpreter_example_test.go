package roots_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/roots"
)

var (
	pairType    = heap.Record("Pair", heap.Slots("first", "rest"))
	stringType  = heap.ByteArray("String")
	builtinType = heap.GoRecord[func(*heap.Mutator)]("Builtin", nil)
)

// machine runs a small postfix language.
type machine struct {
	heap    *heap.Heap
	globals *roots.Map[string]
}

func newMachine() (*machine, error) {
	h, err := heap.New(immix.New(), heap.MaxSize(heap.MiB), heap.StackLimit(1000))
	if err != nil {
		return nil, err
	}
	vm := &machine{heap: h}
	return vm, h.Run(func(m *heap.Mutator) error {
		vm.globals = roots.NewMap[string](m, roots.Named("globals"))
		vm.globals.Set(m, "nil", heap.Nil)
		for name, fn := range builtins {
			vm.globals.Set(m, name, builtinType.New(m, fn, 0))
		}
		return nil
	})
}

var builtins = map[string]func(*heap.Mutator){
	"cons": func(m *heap.Mutator) {
		first, rest := m.Pop(), m.Pop()
		m.Push(m.New(pairType, first, rest))
	},
	"label": func(m *heap.Mutator) {
		frame := m.Enter()
		key := m.Keep(m.NewString(stringType, "size"))
		value := m.NewInt64(1 << 40) // may collect, but key is kept
		m.Push(m.Return(frame, m.New(pairType, key, value)))
	},
	"print": func(m *heap.Mutator) { fmt.Println(show(m, m.Pop())) },
}

func show(m *heap.Mutator, r heap.Ref) string {
	switch {
	case m.IsInt64(r):
		return fmt.Sprint(m.Int64(r))
	case m.Is(r, stringType):
		return m.StringOf(r)
	case m.Is(r, pairType):
		return "a pair that starts with " + show(m, m.Load(r, 0))
	}
	return r.String()
}

func (vm *machine) step(m *heap.Mutator, word string) {
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		m.Push(m.NewInt64(n))
	} else if name, ok := strings.CutPrefix(word, "="); ok {
		vm.globals.Set(m, name, m.Pop())
	} else if value, ok := vm.globals.Get(m, word); !ok {
		m.Push(m.NewString(stringType, word))
	} else if m.Is(value, builtinType.Type()) {
		builtinType.Get(m, value)(m)
	} else {
		m.Push(value)
	}
}

func (vm *machine) run(limit time.Duration, script string) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return vm.heap.RunContext(ctx, func(m *heap.Mutator) error {
		words := strings.Fields(script)
		for pc := 0; pc < len(words); pc++ {
			if words[pc] == "again" {
				m.Safepoint() // even a loop that allocates nothing can be stopped
				pc = -1
			} else {
				vm.step(m, words[pc])
			}
		}
		return nil
	})
}

// A whole interpreter, with its values in a heap that has a hard limit.
func Example_interpreter() {
	vm, err := newMachine()
	if err != nil {
		log.Fatal(err)
	}
	defer vm.heap.Close()

	fmt.Println(vm.run(time.Minute, "nil hello cons =list"))
	fmt.Println(errors.Is(vm.run(time.Minute, "list 1 cons =list again"), heap.ErrOutOfMemory))
	fmt.Println(errors.Is(vm.run(time.Minute, "1 again"), heap.ErrStackOverflow))
	fmt.Println(errors.Is(vm.run(time.Millisecond, "again"), context.DeadlineExceeded))
	fmt.Println(vm.run(time.Minute, "list print nil =list label print"))
	// Output:
	// <nil>
	// true
	// true
	// true
	// a pair that starts with 1
	// a pair that starts with size
	// <nil>
}
