package walk

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
)

// Stop runs fn, which must call none of the program's code, while h is stopped.
func Stop(h *heap.Heap, fn func() error) error {
	if err := CheckOutsideRun(h); err != nil {
		return err
	}
	return access.Heap(h).Inspect(fn)
}

// Do stops h, walks it and runs fn.
func Do(h *heap.Heap, fn func(*View) error) error {
	return Stop(h, func() error { return fn(New(access.Heap(h))) })
}

// CheckOutsideRun fails if a pause of h would wait for the caller itself.
// Goroutines have no identity, so it looks for Run on the caller's stack. That
// may be another heap's Run, which must not wait outside Blocking either.
func CheckOutsideRun(h *heap.Heap) error {
	if h.Stats().Mutators == 0 {
		return nil
	}
	callers := make([]uintptr, 64)
	for runtime.Callers(0, callers) == len(callers) {
		callers = make([]uintptr, 4*len(callers))
	}
	blocking := funcName((*heap.Mutator).Blocking)
	run, runContext := funcName((*heap.Heap).Run), funcName((*heap.Heap).RunContext)
	for frames := runtime.CallersFrames(callers); ; {
		frame, more := frames.Next()
		if frame.Function == run || frame.Function == runContext {
			return fmt.Errorf("%w: this call stops the heap, and was made inside Run; "+
				"wrap it in Mutator.Blocking, or make it after Run returns", heap.ErrStalled)
		}
		if frame.Function == blocking || !more {
			return nil
		}
	}
}

func funcName[F any](fn F) string { return runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name() }
