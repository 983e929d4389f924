package interp

import (
	"iter"
	"strings"

	"github.com/gckit-go/gckit/heap"
)

// Integers are the heap's own, small or boxed. The other values with an object:
var (
	pairType    = heap.Record("Pair", heap.Slots("car", "cdr"))
	floatType   = heap.Record("Float", heap.Words("value"))
	closureType = heap.Record("Closure", heap.Slots("procedure", "environment"))
	symbolType  = heap.ByteArray("Symbol")
	vectorType  = heap.Array("Vector")
	// A string is an array of characters, so indexing takes constant time.
	stringType       = heap.Array("String")
	recordType       = heap.Record("Record", heap.Slots("descriptor"), heap.SlotTail())
	continuationType = heap.Array("Continuation")
	frameType        = heap.Array("Frame") // the enclosing frame, then the variables
	poolType         = heap.Array("Pool")
)

// The slots of a pair, and of a closure.
const (
	carSlot, cdrSlot               = 0, 1
	procedureSlot, environmentSlot = 0, 1
)

// The tags of the values that need no object. A variable that has no value yet
// holds heap.Nil.
const (
	booleanTag = iota
	emptyTag
	charTag
	primitiveTag // the payload is an index of primitives
	specialTag   // the payload is an index of specialNames
)

var (
	falseValue  = heap.Immediate(booleanTag, 0)
	trueValue   = heap.Immediate(booleanTag, 1)
	empty       = heap.Immediate(emptyTag, 0)
	unspecified = heap.Immediate(specialTag, 0)
	endOfFile   = heap.Immediate(specialTag, 1)
	port        = heap.Immediate(specialTag, 2) // there is one input and one output

	specialNames = []string{"#<unspecified>", "#<eof>", "#<port>"}
)

func boolean(b bool) heap.Ref {
	if b {
		return trueValue
	}
	return falseValue
}

func character(c rune) heap.Ref { return heap.Immediate(charTag, int(c)) }

func isFalse(r heap.Ref) bool { return r.IsImmediate(booleanTag) && r.Payload() == 0 }
func isEmpty(r heap.Ref) bool { return r.IsImmediate(emptyTag) }

// cons may collect, as may each of the constructors below. Like the heap's
// own, it protects its arguments.
func (in *Interpreter) cons(car, cdr heap.Ref) heap.Ref { return in.m.New(pairType, car, cdr) }

func (in *Interpreter) newFloat(f float64) heap.Ref {
	r := in.m.New(floatType)
	in.m.SetFloat(r, 0, f)
	return r
}

func (in *Interpreter) newString(s string) heap.Ref {
	chars := []rune(s)
	r := in.m.NewArray(stringType, len(chars))
	for i, c := range chars {
		in.m.Store(r, i, character(c))
	}
	return r
}

func (in *Interpreter) intern(name string) heap.Ref {
	// A call that allocates only sometimes would hide a missing root.
	in.m.Safepoint()
	symbol, ok := in.symbols.Get(in.m, name)
	if !ok {
		symbol = in.m.NewString(symbolType, name)
		in.symbols.Set(in.m, name, symbol)
	}
	return symbol
}

func (in *Interpreter) goString(r heap.Ref) string {
	var text strings.Builder
	for i := range in.m.Len(r) {
		text.WriteRune(rune(in.m.Load(r, i).Payload()))
	}
	return text.String()
}

// walk yields each pair of a list to a loop that does not collect. It returns
// what follows the last pair, which for a circular list is a pair.
func (in *Interpreter) walk(list heap.Ref, yield func(pair heap.Ref) bool) (end heap.Ref) {
	m, landmark := in.m, heap.Nil
	for steps := 1; m.Is(list, pairType) && !m.Same(list, landmark); steps++ {
		if !yield(list) {
			return empty
		}
		if steps&(steps-1) == 0 {
			landmark = list
		}
		list = m.Load(list, cdrSlot)
	}
	return list
}

// pairs is walk for a list that must be proper.
func (in *Interpreter) pairs(list heap.Ref) iter.Seq[heap.Ref] {
	return func(yield func(heap.Ref) bool) {
		if !isEmpty(in.walk(list, yield)) {
			panic(fail("%s is not a proper list", in.describe(list)))
		}
	}
}

func (in *Interpreter) length(list heap.Ref) (n int) {
	for range in.pairs(list) {
		n++
	}
	return n
}

func (in *Interpreter) eqv(a, b heap.Ref) bool {
	switch m := in.m; {
	case m.Same(a, b):
		return true
	case m.Is(a, floatType):
		return m.Is(b, floatType) && m.Word(a, 0) == m.Word(b, 0)
	default:
		return m.IsInt64(a) && m.IsInt64(b) && m.Int64(a) == m.Int64(b)
	}
}

// equal keeps its work on the operand stack, where the heap can limit it and
// update it. Circular data can make it run for ever, so it may collect.
func (in *Interpreter) equal(a, b heap.Ref) bool {
	m := in.m
	defer m.Leave(m.Enter())
	m.Push(a)
	m.Push(b)
	m.Push(heap.Int(0)) // the next of their slots to compare
	for m.Operands() > 0 {
		m.Safepoint()
		i, b, a := m.Pop().Int(), m.Pop(), m.Pop()
		if in.eqv(a, b) {
			continue
		}
		container := m.Is(a, pairType) || m.Is(a, vectorType) || m.Is(a, stringType)
		if !container || !m.Is(b, m.TypeOf(a)) || m.Len(a) != m.Len(b) {
			return false
		}
		if i+1 < m.Len(a) {
			m.Push(a)
			m.Push(b)
			m.Push(heap.Int(i + 1))
		}
		if i < m.Len(a) {
			m.Push(m.Load(a, i))
			m.Push(m.Load(b, i))
			m.Push(heap.Int(0))
		}
	}
	return true
}
