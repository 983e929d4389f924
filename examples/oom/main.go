// Oom provokes each way in which a heap can run out of memory, and a stack
// overflow, and shows how to find the cause of each.
//
//	go run ./examples/oom [heap|metaspace|direct|array|overhead|stack]...
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/hotspot"
	"github.com/gckit-go/gckit/heap/inspect"
)

func main() {
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "oom:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, names []string) error {
	var known []string
	for _, f := range faults {
		known = append(known, f.name)
	}
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return fmt.Errorf("no fault is called %q; choose from %v", name, known)
		}
		if err := demonstrate(w, faults[i]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func demonstrate(w io.Writer, f fault) error {
	h, err := hotspot.New(f.flags)
	if err != nil {
		return err
	}
	defer h.Close()
	failure := h.Go("main", func(m *heap.Mutator) error {
		f.provoke(m)
		return nil
	}).Wait()
	if failure == nil {
		return errors.New("it did not fail")
	}
	fmt.Fprintf(w, "== %s (%s)\n%v\n", f.name, f.flags, failure)
	if message := hotspot.Message(failure); message != "" {
		fmt.Fprintln(w, "A JVM would say:", message)
	}
	defer fmt.Fprintln(w)
	return explain(w, h, failure)
}

// explain finds the cause of a failure. The heap is still usable after one.
func explain(w io.Writer, h *heap.Heap, failure error) error {
	var overflow *heap.StackOverflowError
	var oom *heap.OutOfMemoryError
	switch {
	case errors.As(failure, &overflow):
		fmt.Fprintln(w, "Cause: these calls repeat:", cycle(overflow.Trace))
		return nil
	case !errors.As(failure, &oom):
		return failure
	case oom.Area == heap.AreaArraySize:
		fmt.Fprintf(w, "Cause: no heap could hold %d elements; check how the length was worked out\n", oom.Requested)
		return nil
	}

	snapshot, err := inspect.Take(h)
	if err != nil {
		return err
	}
	// Memory outside the heap is held by small objects inside it, so look for
	// those by type. In the heap itself, look for what retains the most.
	switch oom.Area {
	case heap.AreaMetaspace:
		fmt.Fprintf(w, "Cause: %d loaders are alive. ", h.Metaspace().Loaders)
		holder(w, snapshot, "Loader")
	case heap.AreaBuffers:
		fmt.Fprintf(w, "Cause: live buffers own %d bytes. ", h.Stats().BufferBytes)
		holder(w, snapshot, "Buffer")
	default:
		for _, suspect := range snapshot.Suspects() {
			fmt.Fprintln(w, "Cause:", suspect)
		}
	}
	return nil
}

// holder prints the path from a root to one object of a type.
func holder(w io.Writer, snapshot *inspect.Snapshot, typeName string) {
	for object := range snapshot.Instances(typeName) {
		fmt.Fprintf(w, "One is held like this:\n%v\n", object.Path())
		return
	}
}

// cycle returns the names of the innermost calls, until one recurs.
func cycle(trace []heap.StackFrame) (names []string) {
	for _, frame := range trace {
		if slices.Contains(names, frame.Name) {
			break
		}
		names = append(names, frame.Name)
	}
	return names
}
