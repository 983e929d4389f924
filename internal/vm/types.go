package vm

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

const (
	// MaxTypes is how many static types a process may define.
	MaxTypes = 65000
	// MaxLen is the most elements that an object may have, as in Java.
	MaxLen = math.MaxInt32 - 2
)

// Tail is what the variable part of an object consists of.
type Tail uint8

// The tails.
const (
	NoTail Tail = iota
	SlotTail
	ByteTail
	WordTail
)

// Type describes objects.
type Type struct {
	// Header and Size describe an instance, and Arity is one more than its
	// slots, if it is a small plain record. Otherwise Arity is zero, which
	// sends allocation down the general path.
	Header object.Header
	Size   alloc.Words
	Arity  int

	ID           object.TypeID
	Name         string
	Slots, Words []string
	Tail         Tail
	// Kind is Ordinary for the types that programs may allocate directly.
	Kind object.Kind
	// Sealed says that only the library may allocate or clone instances.
	Sealed bool
	// Err says what is wrong with the definition. Allocation reports it.
	Err error
}

var (
	types     [math.MaxUint16 + 1]atomic.Pointer[Type]
	typeCount atomic.Int64
)

// Register checks a definition and gives it an id.
func (t *Type) Register() {
	seen := make(map[string]bool, len(t.Slots)+len(t.Words))
	for _, names := range [][]string{t.Slots, t.Words} {
		for _, name := range names {
			if seen[name] {
				t.Err = fmt.Errorf("%w: %q has two fields called %q; rename one", ErrBadType, t.Name, name)
			}
			seen[name] = true
		}
	}
	if t.Err != nil {
		return
	}
	id := typeCount.Add(1)
	if id > MaxTypes {
		t.Err = fmt.Errorf("%w: %q is past the limit of %d types in a process; define each type once, as a package variable",
			ErrBadType, t.Name, MaxTypes)
		return
	}
	t.ID = object.TypeID(id)
	if s := t.Shape(0); s.Header.Plain() && laneFor(s, s.Size()) == alloc.Small && !t.Sealed && t.Tail == NoTail {
		t.Header, t.Size, t.Arity = s.Header, s.Size(), len(t.Slots)+1
	}
	types[id].Store(t)
}

// Shape returns the shape of an instance with n elements in its tail.
func (t *Type) Shape(n int) object.Shape {
	slots, words := len(t.Slots), len(t.Words)
	switch t.Tail {
	case ByteTail:
		return object.ByteShape(t.ID, slots, words, n)
	case SlotTail:
		slots += n
	case WordTail:
		words += n
	}
	return object.WordShape(t.ID, slots, words)
}

// TypeOf returns the type of the object at a.
func (h *Heap) TypeOf(a alloc.Address) *Type { return types[h.Graph.Header(a).Type()].Load() }
