// Package heap is a managed heap: objects in memory that the library maps
// itself, which a collector of your choice really moves and frees.
//
// Define types with [Record] and [Array], make a [Heap] with [New], and work
// on it inside [Heap.Run], through a [Mutator].
//
// # The one rule
//
// A plain [Ref] is good until its mutator's next call that may collect. Those
// are the calls that allocate, [Mutator.Collect], [Mutator.Safepoint] and the
// blocking calls, and each says so. To hold an object across one, use
// [Mutator.Keep], [Mutator.Push], or package roots. A Ref that was not held
// fails with [ErrStaleRef] the first time that it is used, whether or not a
// collection happened, so a missing root cannot hide.
//
// # Failure
//
// Allocation and access return no error. They panic with a value that Run and
// [Mutator.Try] turn into one, and the heap stays usable. Other panics pass
// through. No use of this package can corrupt memory, except keeping lent
// bytes and sharing a Mutator between goroutines.
package heap

import (
	"context"
	"fmt"
	"reflect"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/internal/vm"
)

// Heap is a set of objects and the collector that manages them. Its methods
// may be called from any goroutine.
type Heap struct{ vm vm.Heap }

// New returns a heap managed by c, which must not have served another. The
// heap holds memory outside Go's until it is closed.
func New(c collector.Collector, options ...Option) (*Heap, error) {
	if v := reflect.ValueOf(c); v.Kind() != reflect.Pointer || v.IsNil() {
		return nil, fmt.Errorf("%w: the collector is %#v; pass a pointer, such as generational.New()", ErrBadOption, c)
	}
	config, err := configure(options)
	if err != nil {
		return nil, err
	}
	h := new(Heap)
	if err := h.vm.Init(c, config); err != nil {
		return nil, err
	}
	return h, nil
}

// Close frees the heap. Mutators that are still running fail with [ErrClosed]
// at their next call that may collect, and the memory is unmapped when the
// last has returned. Close does not wait for that, and may be called twice, or
// on the nil that a failed New returns.
func (h *Heap) Close() error {
	if h == nil {
		return nil
	}
	return h.vm.Close()
}

// Run calls fn with a mutator, and returns fn's error or the failure that
// ended it. It is cheap, and any number of goroutines may be in it at once.
//
// A collection needs every mutator to stop, so fn must do its waiting inside
// [Mutator.Blocking]. If it does not, whoever needs a collection gets
// [ErrStalled], which names fn.
func (h *Heap) Run(fn func(*Mutator) error) (err error) {
	m := new(Mutator)
	if err := h.enter(m, vm.CodeOf(fn)); err != nil {
		return err
	}
	defer m.vm.Exit()
	defer vm.Recover(&err)
	return fn(m)
}

// RunContext is Run for code that must be stoppable. Once ctx is done, the
// mutator's calls that may collect fail with an error that wraps its cause. A
// loop that does not allocate must call [Mutator.Safepoint] to notice.
func (h *Heap) RunContext(ctx context.Context, fn func(*Mutator) error) (err error) {
	if ctx == nil {
		return vm.Missing("context").Err
	}
	m := new(Mutator)
	if err := h.enter(m, vm.CodeOf(fn)); err != nil {
		return err
	}
	defer m.vm.Exit()
	defer m.vm.Cancel(ctx)()
	defer vm.Recover(&err)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fn(m)
}

func (h *Heap) enter(m *Mutator, code uintptr) error {
	switch {
	case h == nil:
		return fmt.Errorf("%w: it is nil; check the error from heap.New", ErrClosed)
	case code == 0:
		return vm.Missing("function").Err
	}
	return h.vm.Enter(&m.vm, code)
}
