package vm

import (
	"math/bits"
	"sync"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// weakTable is a WeakTable as a pause sees it.
type weakTable interface {
	finalize(collector.Scope, collector.Locator, []*object.Slot) []*object.Slot
	update(collector.Scope, collector.Locator)
	age(collector.Generational)
}

// WeakHooks tell a table's owner what a collection did. They run in the pause,
// with the heap's and the table's locks held, so they may only take notes.
type WeakHooks[V any] struct {
	// Moved is called when an entry's object has a new address.
	Moved func(V, alloc.Address)
	// Died is called when an entry is dropped, after finalizers have had their turn.
	Died func(V)
	// Obsolete reports whether to drop an entry although its object may be alive.
	Obsolete func(V) bool
	// Finalizable, if set, makes this a table of finalizers. It is called in
	// place of Died, with a new root that keeps the object until it is released.
	Finalizable func(V, *Block)
}

// WeakTable associates values with objects without keeping them alive. It is
// the one mechanism behind everything that is keyed by object.
//
// Entries that may be young are kept apart, so a young collection does not pay
// for the rest. Running mutators use the table while holding its lock.
type WeakTable[V any] struct {
	sync.Mutex
	heap       *Heap
	hooks      WeakHooks[V]
	entryBytes int64
	young, old weakSegment[V]
}

// Init attaches the table to a heap. Whoever adds an entry first charges
// entryBytes to [Heap.WeakBytes]; the table refunds it when the entry is dropped.
func (t *WeakTable[V]) Init(h *Heap, entryBytes int64, hooks WeakHooks[V]) {
	t.heap, t.entryBytes, t.hooks = h, entryBytes, hooks
	h.mu.Lock()
	defer h.mu.Unlock()
	h.weakTables = append(h.weakTables, t)
}

// Add adds an entry for the object at a. An object may have several.
func (t *WeakTable[V]) Add(a alloc.Address, value V) {
	t.young.entries = append(t.young.entries, weakEntry[V]{a, value})
}

// Find returns the value of an entry for the object at a, or nil. The pointer
// is good until the table is unlocked or added to.
func (t *WeakTable[V]) Find(a alloc.Address) *V {
	if value := t.young.find(a); value != nil {
		return value
	}
	return t.old.find(a)
}

// All yields every entry.
func (t *WeakTable[V]) All(yield func(alloc.Address, V) bool) {
	for _, segment := range t.segments(collector.Everything) {
		for _, e := range segment.entries {
			if !yield(e.object, e.value) {
				return
			}
		}
	}
}

func (t *WeakTable[V]) segments(scope collector.Scope) []*weakSegment[V] {
	if scope == collector.Young {
		return []*weakSegment[V]{&t.young}
	}
	return []*weakSegment[V]{&t.young, &t.old}
}

func (t *WeakTable[V]) finalize(scope collector.Scope, locate collector.Locator, roots []*object.Slot) []*object.Slot {
	if t.hooks.Finalizable == nil {
		return roots
	}
	t.drop(scope, func(e *weakEntry[V]) bool {
		if locate(e.object) != 0 {
			return false
		}
		b := &Block{RootSet: RootSet{Slots: []object.Slot{object.Slot(e.object)}, Kind: RootInternal, Name: "finalizer"}, heap: t.heap}
		t.heap.roots.add(b, recent)
		t.heap.noteRevived(b, 0)
		roots = append(roots, &b.Slots[0])
		t.hooks.Finalizable(e.value, b)
		return true
	})
	return roots
}

func (t *WeakTable[V]) update(scope collector.Scope, locate collector.Locator) {
	t.drop(scope, func(e *weakEntry[V]) bool {
		if t.hooks.Obsolete != nil && t.hooks.Obsolete(e.value) {
			return true
		}
		now := locate(e.object)
		if now == 0 && t.hooks.Died != nil {
			t.hooks.Died(e.value)
		} else if now != 0 && now != e.object && t.hooks.Moved != nil {
			t.hooks.Moved(e.value, now)
		}
		e.object = now
		return now == 0
	})
}

// drop removes the entries for which dead, which may change them, is true.
func (t *WeakTable[V]) drop(scope collector.Scope, dead func(*weakEntry[V]) bool) {
	t.Lock()
	defer t.Unlock()
	for _, segment := range t.segments(scope) {
		t.heap.WeakBytes.Refund(int64(segment.filter(dead)) * t.entryBytes)
	}
}

func (t *WeakTable[V]) age(g collector.Generational) {
	t.Lock()
	defer t.Unlock()
	t.young.filter(func(e *weakEntry[V]) bool {
		if g.IsYoung(e.object) {
			return false
		}
		t.old.entries = append(t.old.entries, *e)
		return true
	})
}

type weakEntry[V any] struct {
	object alloc.Address
	value  V
}

// weakSegment is a list of entries. Its index by address is built when it is
// first needed, so pauses never rehash, and tables that are never searched
// never have one.
type weakSegment[V any] struct {
	entries []weakEntry[V]
	index   []uint32 // open addressing; one more than a position in entries
	indexed int      // how many entries the index covers
}

func (s *weakSegment[V]) filter(remove func(*weakEntry[V]) bool) (removed int) {
	kept := 0
	for i := range s.entries {
		e := &s.entries[i]
		was := e.object
		if remove(e) {
			s.indexed = 0
			continue
		}
		if e.object != was {
			s.indexed = 0
		}
		s.entries[kept] = *e
		kept++
	}
	removed = len(s.entries) - kept
	clear(s.entries[kept:])
	if s.entries = s.entries[:kept]; kept+removed < cap(s.entries)/4 {
		s.entries, s.index, s.indexed = append([]weakEntry[V](nil), s.entries...), nil, 0
	}
	return removed
}

func (s *weakSegment[V]) find(a alloc.Address) *V {
	if len(s.entries) == 0 {
		return nil
	}
	if s.indexed < len(s.entries) {
		s.extendIndex()
	}
	for i := s.home(a); s.index[i] != 0; i = (i + 1) & (len(s.index) - 1) {
		if e := &s.entries[s.index[i]-1]; e.object == a {
			return &e.value
		}
	}
	return nil
}

func (s *weakSegment[V]) extendIndex() {
	if len(s.index) < 2*len(s.entries) {
		s.index, s.indexed = make([]uint32, 2<<bits.Len(uint(len(s.entries)))), 0
	} else if s.indexed == 0 {
		clear(s.index)
	}
	for ; s.indexed < len(s.entries); s.indexed++ {
		i := s.home(s.entries[s.indexed].object)
		for s.index[i] != 0 {
			i = (i + 1) & (len(s.index) - 1)
		}
		s.index[i] = uint32(s.indexed + 1)
	}
}

func (s *weakSegment[V]) home(a alloc.Address) int {
	return int(uint64(uint32(a)*0x9E3779B1) * uint64(len(s.index)) >> 32)
}

// KnownHash returns the identity hash of the object at a, if it has been given one.
func (h *Heap) KnownHash(a alloc.Address) (uint32, bool) {
	h.hashes.Lock()
	defer h.hashes.Unlock()
	if hash := h.hashes.Find(a); hash != nil {
		return *hash, true
	}
	return 0, false
}
