package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var (
	// A package never changes, so it can be read without the lock.
	packageType = heap.Record("Package", heap.Slots("name"), heap.Words("serial"), heap.SlotTail())
	textType    = heap.ByteArray("Text")
)

const (
	nameSlot        = 0
	firstDependency = 1
	serialWord      = 0
)

var errUnknown = errors.New("no such package")

// Registry is a graph of packages and their dependencies. A package lasts while
// it is published or something that lasts depends on it. Its methods may be
// called from any goroutine, and show nothing of the heap.
type Registry struct {
	heap *heap.Heap

	lock      sync.RWMutex // guards the next three
	published *roots.Map[string]
	index     *roots.Map[string] // weak references, to every package that lasts
	serial    uint64

	gone    *refs.Queue             // index entries whose packages have died
	reports *refs.SoftCache[uint64] // by serial number
}

// NewRegistry returns an empty registry that uses at most size bytes of heap.
func NewRegistry(c collector.Collector, size int64) (*Registry, error) {
	h, err := heap.New(c, heap.MaxSize(size))
	if err != nil {
		return nil, err
	}
	r := &Registry{heap: h}
	err = h.Run(func(m *heap.Mutator) error {
		r.published = roots.NewMap[string](m, roots.Named("published"))
		r.index = roots.NewMap[string](m, roots.Named("index"))
		r.gone = refs.NewQueue(m)
		r.reports = refs.NewSoftCache[uint64](m, roots.Named("reports"))
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return r, nil
}

// Close frees the registry, roots and all.
func (r *Registry) Close() error { return r.heap.Close() }

// locked runs fn on the heap while holding a lock.
//
// The holder may need a collection, which needs every mutator to stop. One that
// simply called Lock inside Run could not stop, so it waits through WithLock.
func (r *Registry) locked(ctx context.Context, lock sync.Locker, fn func(*heap.Mutator) error) error {
	return r.heap.RunContext(ctx, func(m *heap.Mutator) (err error) {
		m.WithLock(lock, func() { err = fn(m) })
		return err
	})
}

// Publish adds a package, which takes over its name from any other.
func (r *Registry) Publish(ctx context.Context, name string, dependencies ...string) error {
	return r.locked(ctx, &r.lock, func(m *heap.Mutator) error {
		r.forgetTheDead(m)
		text := m.Keep(m.NewString(textType, name))
		p := m.Keep(m.NewArray(packageType, len(dependencies), text))
		for i, name := range dependencies {
			dependency, err := r.find(m, name)
			if err != nil {
				return err
			}
			m.Store(p, firstDependency+i, dependency)
		}
		r.serial++
		m.SetWord(p, serialWord, r.serial)
		r.index.Set(m, name, refs.NewWeak(m, p, refs.WithQueue(r.gone), refs.WithPayload(text)))
		r.published.Set(m, name, p)
		return nil
	})
}

// Withdraw lets a package go, at some collection after nothing depends on it.
func (r *Registry) Withdraw(ctx context.Context, name string) error {
	return r.locked(ctx, &r.lock, func(m *heap.Mutator) error {
		r.published.Delete(m, name)
		return nil
	})
}

// Count collects, and returns how many names are still known.
func (r *Registry) Count(ctx context.Context) (n int, err error) {
	err = r.locked(ctx, &r.lock, func(m *heap.Mutator) error {
		m.Collect()
		r.forgetTheDead(m)
		n = r.index.Len()
		return nil
	})
	return n, err
}

// Report returns the names of all that a package needs, in order.
func (r *Registry) Report(ctx context.Context, name string) (report string, err error) {
	err = r.heap.RunContext(ctx, func(m *heap.Mutator) (err error) {
		var p heap.Ref
		if m.WithLock(r.lock.RLocker(), func() { p, err = r.find(m, name) }); err != nil {
			return err
		}
		serial := m.Word(p, serialWord)
		if cached, ok := r.reports.Get(m, serial); ok {
			report = m.StringOf(cached)
			return nil
		}
		report = strings.Join(needs(m, p), " ")
		r.reports.Set(m, serial, m.NewString(textType, report))
		return nil
	})
	return report, err
}

// needs returns the names of the packages that p leads to. It may collect.
func needs(m *heap.Mutator, p heap.Ref) (names []string) {
	defer m.Leave(m.Enter())
	seen := map[uint64]bool{}
	for m.Push(p); m.Operands() > 0; m.Safepoint() { // a long walk must not hold up a pause
		p := m.Pop()
		for i := firstDependency; i < m.Len(p); i++ {
			dependency := m.Load(p, i)
			if serial := m.Word(dependency, serialWord); !seen[serial] {
				seen[serial] = true
				names = append(names, m.StringOf(m.Load(dependency, nameSlot)))
				m.Push(dependency)
			}
		}
	}
	slices.Sort(names)
	return names
}

// find needs the lock, for reading.
func (r *Registry) find(m *heap.Mutator, name string) (heap.Ref, error) {
	if weak, ok := r.index.Get(m, name); ok {
		if p := refs.Get(m, weak); !p.IsNil() {
			return p, nil
		}
	}
	return heap.Nil, fmt.Errorf("%w: %q", errUnknown, name)
}

// forgetTheDead needs the lock.
func (r *Registry) forgetTheDead(m *heap.Mutator) {
	for weak := r.gone.Poll(m); !weak.IsNil(); weak = r.gone.Poll(m) {
		name := m.StringOf(refs.Payload(m, weak))
		if current, _ := r.index.Get(m, name); m.Same(current, weak) {
			r.index.Delete(m, name)
		}
	}
}
