package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/examples/scheme/interp"
	"github.com/gckit-go/gckit/heap"
)

// limits is all that one script may use.
type limits struct {
	memory int64 // for the heap, and as much again for symbols
	stack  int   // entries of 4 bytes; an unfinished call takes two or more
	output int
	// allocation stands in for processor time, since every call allocates. Unlike
	// a deadline it does not depend on how many other scripts are running.
	allocation int64
	// time is the backstop, for the few loops that allocate nothing.
	time time.Duration
}

var defaultLimits = limits{memory: heap.MiB, stack: 1 << 14, output: 4 * heap.KiB, allocation: 16 * heap.MiB, time: time.Minute}

var (
	errTooLong       = errors.New("the script ran for too long")
	errTooMuchOutput = errors.New("the script wrote too much")
)

// sandbox is a heap for one script.
type sandbox struct {
	heap *heap.Heap
	limits
}

func newSandbox(c collector.Collector, l limits) (sandbox, error) {
	h, err := heap.New(c, heap.MaxSize(l.memory), heap.RootLimit(l.memory), heap.StackLimit(l.stack), heap.Workers(1))
	return sandbox{h, l}, err
}

// run runs a script, frees all that it used, and returns its output.
func (s sandbox) run(ctx context.Context, source string) (string, error) {
	defer s.heap.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, s.time, errTooLong)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.heap.Subscribe(func(heap.Event) {
		if s.heap.Stats().Allocated > s.allocation {
			stop(errTooLong)
		}
	})

	output := boundedWriter{limit: s.output}
	err := interp.Run(ctx, s.heap, source, &output)
	return output.text.String(), err
}

type boundedWriter struct {
	text  strings.Builder
	limit int
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	if w.text.Len()+len(p) > w.limit {
		return 0, errTooMuchOutput
	}
	return w.text.Write(p)
}
