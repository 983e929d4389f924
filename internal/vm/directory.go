package vm

import (
	"slices"
	"time"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// Directory is a weak table from small numbers to objects. Its owner keeps
// mutators from changing it at once.
//
// It follows every object on behalf of a tool, which is no work of the
// collector's, so the time that it takes is left out of the pause.
type Directory[T any] struct {
	Entries []DirectoryEntry[T]
	// Moved, if set, is called in the pause with each new address.
	Moved func(number uint32, a alloc.Address)
	heap  *Heap
	young []uint32
}

// DirectoryEntry is an object and what the directory's owner knows of it.
type DirectoryEntry[T any] struct {
	// Address is 0 once a collection has found the object dead.
	Address alloc.Address
	young   bool
	Data    T
}

// Init attaches the directory to a heap, with number 0 standing for no object.
func (d *Directory[T]) Init(h *Heap) {
	d.heap, d.Entries = h, make([]DirectoryEntry[T], 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.weakTables = append(h.weakTables, d)
}

// Release detaches the directory.
func (d *Directory[T]) Release() {
	h := d.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	h.weakTables = slices.DeleteFunc(h.weakTables, func(t weakTable) bool { return t == weakTable(d) })
}

// Put gives the object at a the number, which is at most len(d.Entries).
func (d *Directory[T]) Put(number uint32, a alloc.Address) {
	if int(number) == len(d.Entries) {
		d.Entries = append(d.Entries, DirectoryEntry[T]{})
	}
	e := &d.Entries[number]
	if e.Address = a; !e.young && d.heap.generational != nil {
		e.young = true
		d.young = append(d.young, number)
	}
}

func (d *Directory[T]) finalize(_ collector.Scope, _ collector.Locator, roots []*object.Slot) []*object.Slot {
	return roots
}

func (d *Directory[T]) update(scope collector.Scope, locate collector.Locator) {
	defer d.discount(time.Now())
	follow := func(number uint32) {
		e := &d.Entries[number]
		if was := e.Address; was != 0 {
			if e.Address = locate(was); d.Moved != nil && e.Address != 0 {
				d.Moved(number, e.Address)
			}
		}
	}
	if scope == collector.Young && d.heap.generational != nil {
		for _, number := range d.young {
			follow(number)
		}
		return
	}
	for number := range d.Entries {
		follow(uint32(number))
	}
}

func (d *Directory[T]) age(g collector.Generational) {
	defer d.discount(time.Now())
	d.young = slices.DeleteFunc(d.young, func(number uint32) bool {
		e := &d.Entries[number]
		e.young = e.Address != 0 && g.IsYoung(e.Address)
		return !e.young
	})
}

func (d *Directory[T]) discount(start time.Time) {
	d.heap.pauseStart = d.heap.pauseStart.Add(time.Since(start))
}
