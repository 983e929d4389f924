package heap_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/collector/marksweep"
	"github.com/gckit-go/gckit/heap"
)

// objectUses is every call that needs r to be an object.
var objectUses = map[string]func(m *heap.Mutator, r heap.Ref){
	"Load":       func(m *heap.Mutator, r heap.Ref) { m.Load(r, 0) },
	"Store":      func(m *heap.Mutator, r heap.Ref) { m.Store(r, 0, heap.Nil) },
	"Word":       func(m *heap.Mutator, r heap.Ref) { m.Word(r, 0) },
	"SetFloat":   func(m *heap.Mutator, r heap.Ref) { m.SetFloat(r, 0, 1) },
	"Byte":       func(m *heap.Mutator, r heap.Ref) { m.Byte(r, 0) },
	"ReadBytes":  func(m *heap.Mutator, r heap.Ref) { m.ReadBytes(r, 0, nil) },
	"WriteBytes": func(m *heap.Mutator, r heap.Ref) { m.WriteBytes(r, 0, nil) },
	"WithBytes":  func(m *heap.Mutator, r heap.Ref) { m.WithBytes(r, func([]byte) {}) },
	"Len":        func(m *heap.Mutator, r heap.Ref) { m.Len(r) },
	"SizeOf":     func(m *heap.Mutator, r heap.Ref) { m.SizeOf(r) },
	"TypeOf":     func(m *heap.Mutator, r heap.Ref) { m.TypeOf(r) },
	"Clone":      func(m *heap.Mutator, r heap.Ref) { m.Clone(r) },
	"Copy":       func(m *heap.Mutator, r heap.Ref) { m.Copy(r, 0, r, 0, 0) },
}

var wide = heap.Record("Wide", heap.Slots("a", "b", "c", "d", "e", "f"))

// valueUses is every call that takes any value.
var valueUses = map[string]func(m *heap.Mutator, r heap.Ref){
	"New":       func(m *heap.Mutator, r heap.Ref) { m.New(pair, r) },
	"New sixth": func(m *heap.Mutator, r heap.Ref) { m.New(wide, heap.Nil, heap.Nil, heap.Nil, heap.Nil, heap.Nil, r) },
	"NewArray":  func(m *heap.Mutator, r heap.Ref) { m.NewArray(vector, 1, r) },
	"Keep":      func(m *heap.Mutator, r heap.Ref) { m.Keep(r) },
	"NewLocal":  func(m *heap.Mutator, r heap.Ref) { m.NewLocal(r) },
	"Local.Set": func(m *heap.Mutator, r heap.Ref) { m.NewLocal(heap.Nil).Set(m, r) },
	"Push":      func(m *heap.Mutator, r heap.Ref) { m.Push(r) },
	"Replace":   func(m *heap.Mutator, r heap.Ref) { m.Push(heap.Nil); m.Replace(0, r) },
	"Return":    func(m *heap.Mutator, r heap.Ref) { m.Return(m.Enter(), r) },
	"Same":      func(m *heap.Mutator, r heap.Ref) { m.Same(heap.Nil, r) },
	"Is":        func(m *heap.Mutator, r heap.Ref) { m.Is(r, pair) },
	"Hash":      func(m *heap.Mutator, r heap.Ref) { m.Hash(r) },
}

func TestStaleRefsFailEverywhere(t *testing.T) {
	h, other := open(t, immix.New()), open(t, immix.New())
	fromRun := func(h *heap.Heap, keep bool) func(*heap.Mutator) heap.Ref {
		return func(m *heap.Mutator) (r heap.Ref) {
			m.Blocking(func() {
				mutate(t, h, func(m *heap.Mutator) {
					if r = m.New(point); keep {
						r = m.Keep(r)
					}
				})
			})
			m.Keep(m.New(point))
			return r
		}
	}
	after := func(call func(*heap.Mutator)) func(*heap.Mutator) heap.Ref {
		return func(m *heap.Mutator) heap.Ref {
			r := m.New(point)
			call(m)
			return r
		}
	}
	for cause, stale := range map[string]func(*heap.Mutator) heap.Ref{
		"New":                  after(func(m *heap.Mutator) { m.New(pair) }),
		"NewArray":             after(func(m *heap.Mutator) { m.NewArray(octets, 1) }),
		"Clone":                func(m *heap.Mutator) heap.Ref { r := m.New(point); m.Clone(r); return r },
		"Collect":              after(func(m *heap.Mutator) { m.Collect() }),
		"Safepoint":            after((*heap.Mutator).Safepoint),
		"Blocking":             after(func(m *heap.Mutator) { m.Blocking(func() {}) }),
		"another mutator":      fromRun(h, false),
		"another heap":         fromRun(other, false),
		"kept by another":      fromRun(h, true),
		"kept in another heap": fromRun(other, true),
		"kept in a frame since": func(m *heap.Mutator) heap.Ref {
			f := m.Enter()
			r := m.Keep(m.New(point))
			m.Leave(f)
			m.Enter()
			m.Keep(m.New(point))
			return r
		},
	} {
		for _, uses := range []map[string]func(*heap.Mutator, heap.Ref){objectUses, valueUses} {
			for name, use := range uses {
				if err := attempt(h, func(m *heap.Mutator) { use(m, stale(m)) }); !errors.Is(err, heap.ErrStaleRef) {
					t.Errorf("%s, stale by %s: %v", name, cause, err)
				}
			}
		}
	}
}

func TestOnlyObjectsCanBeAccessed(t *testing.T) {
	h := open(t, immix.New())
	for name, use := range objectUses {
		t.Run(name, func(t *testing.T) {
			mutate(t, h, func(m *heap.Mutator) {
				holder := m.Keep(m.New(pair, heap.Int(512), heap.Immediate(0, 0)))
				wantError(t, try(m, func() { use(m, heap.Nil) }), heap.ErrNil)
				wantError(t, try(m, func() { use(m, m.Load(m.New(pair), 0)) }), heap.ErrNil)
				wantError(t, try(m, func() { use(m, heap.Int(1)) }), heap.ErrWrongType)
				wantError(t, try(m, func() { use(m, m.Load(holder, 0)) }), heap.ErrWrongType)
				wantError(t, try(m, func() { use(m, m.Load(holder, 1)) }), heap.ErrWrongType)
			})
		})
	}
}

func TestInactiveMutatorFailsEverywhere(t *testing.T) {
	h := open(t, immix.New())
	uses := map[string]func(*heap.Mutator, heap.Ref){
		"Pop":       func(m *heap.Mutator, _ heap.Ref) { m.Pop() },
		"Peek":      func(m *heap.Mutator, _ heap.Ref) { m.Peek(0) },
		"Operands":  func(m *heap.Mutator, _ heap.Ref) { m.Operands() },
		"Collect":   func(m *heap.Mutator, _ heap.Ref) { m.Collect() },
		"Safepoint": func(m *heap.Mutator, _ heap.Ref) { m.Safepoint() },
		"Blocking":  func(m *heap.Mutator, _ heap.Ref) { m.Blocking(func() {}) },
		"Try":       func(m *heap.Mutator, _ heap.Ref) { _ = try(m, func() {}) },
		"Heap":      func(m *heap.Mutator, _ heap.Ref) { m.Heap() },
	}
	for _, more := range []map[string]func(*heap.Mutator, heap.Ref){objectUses, valueUses} {
		for name, use := range more {
			uses[name] = use
		}
	}
	var ended *heap.Mutator
	var kept heap.Ref
	mutate(t, h, func(m *heap.Mutator) { ended, kept = m, m.Keep(m.New(point)) })
	for name, use := range uses {
		t.Run(name, func(t *testing.T) {
			for _, r := range []heap.Ref{kept, heap.Nil} {
				wantError(t, attempt(h, func(*heap.Mutator) { use(ended, r) }), heap.ErrInactive)
				wantError(t, attempt(h, func(*heap.Mutator) { use(new(heap.Mutator), r) }), heap.ErrInactive)
			}
			wantError(t, attempt(h, func(m *heap.Mutator) {
				r := m.Keep(m.New(point))
				m.Push(r)
				m.Blocking(func() { use(m, r) })
			}), heap.ErrInactive)
		})
	}
}

func TestBadArguments(t *testing.T) {
	tests := []struct {
		name string
		call func(*heap.Mutator)
		want error
		text string
	}{
		{"slot past the end", func(m *heap.Mutator) { m.Load(m.New(point), 1) }, heap.ErrOutOfRange, `slot 1 of a "Point" that has 1`},
		{"negative slot", func(m *heap.Mutator) { m.Store(m.New(pair), -1, heap.Nil) }, heap.ErrOutOfRange, "slot -1"},
		{"slot of bytes", func(m *heap.Mutator) { m.Load(m.NewArray(octets, 64), 0) }, heap.ErrOutOfRange, "has 0"},
		{"word past the end", func(m *heap.Mutator) { m.SetWord(m.New(point), 2, 0) }, heap.ErrOutOfRange, "word 2"},
		{"word of a long array", func(m *heap.Mutator) { m.Word(m.NewArray(floats, 100), 100) }, heap.ErrOutOfRange, "word 100"},
		{"word of bytes", func(m *heap.Mutator) { m.SetWord(m.NewArray(octets, 64), 0, 0) }, heap.ErrOutOfRange, "word 0"},
		{"byte in padding", func(m *heap.Mutator) { m.Byte(m.NewArray(octets, 3), 3) }, heap.ErrOutOfRange, "byte 3"},
		{"byte of slots", func(m *heap.Mutator) { m.SetByte(m.New(pair), 0, 1) }, heap.ErrOutOfRange, "byte 0"},
		{"long write", func(m *heap.Mutator) { m.WriteBytes(m.NewArray(octets, 3), 1, []byte("abc")) }, heap.ErrOutOfRange, "3 elements from index 1"},
		{"overflowing copy", func(m *heap.Mutator) { r := m.New(pair); m.Copy(r, 1, r, 1, math.MaxInt) }, heap.ErrOutOfRange, "elements"},
		{"mixed copy", func(m *heap.Mutator) { m.Copy(m.Keep(m.New(pair)), 0, m.NewArray(octets, 8), 0, 1) }, heap.ErrWrongType, "different sorts"},
		{"too many values", func(m *heap.Mutator) { m.New(point, heap.Nil, heap.Nil) }, heap.ErrOutOfRange, "2 values"},
		{"negative length", func(m *heap.Mutator) { m.NewArray(vector, -1) }, heap.ErrBadSize, "length -1"},
		{"largest length", func(m *heap.Mutator) { m.NewArray(floats, math.MaxInt) }, heap.ErrOutOfMemory, "array size"},
		{"length that wraps", func(m *heap.Mutator) { m.NewArray(floats, math.MaxInt/4+1) }, heap.ErrOutOfMemory, "out of memory"},
		{"longest array", func(m *heap.Mutator) { m.NewArray(floats, heap.MaxLen) }, heap.ErrOutOfMemory, "whole heap"},
		{"a byte over the heap", func(m *heap.Mutator) { m.NewArray(octets, heap.MiB+1) }, heap.ErrOutOfMemory, "whole heap"},
		{"nil type", func(m *heap.Mutator) { m.New(nil) }, heap.ErrBadType, "nil or zero"},
		{"zero type", func(m *heap.Mutator) { m.New(new(heap.Type)) }, heap.ErrBadType, "nil or zero"},
		{"zero array type", func(m *heap.Mutator) { m.NewArray(new(heap.Type), 1) }, heap.ErrBadType, "nil or zero"},
		{"New of an array", func(m *heap.Mutator) { m.New(vector) }, heap.ErrBadType, "NewArray"},
		{"NewArray of a record", func(m *heap.Mutator) { m.NewArray(pair, 1) }, heap.ErrBadType, "with New"},
		{"repeated field", func(m *heap.Mutator) { m.New(heap.Record("R", heap.Slots("a"), heap.Words("a"))) }, heap.ErrBadType, `two fields called "a"`},
		{"two tails", func(m *heap.Mutator) { m.NewArray(heap.Record("R", heap.SlotTail(), heap.ByteTail()), 1) }, heap.ErrBadType, "two tails"},
		{"large integer", func(*heap.Mutator) { heap.Int(heap.MaxInt + 1) }, heap.ErrOutOfRange, "31 bits"},
		{"small integer", func(*heap.Mutator) { heap.Int(heap.MinInt - 1) }, heap.ErrOutOfRange, "31 bits"},
		{"bad tag", func(*heap.Mutator) { heap.Immediate(heap.MaxTag+1, 0) }, heap.ErrOutOfRange, "tag"},
		{"Int of nil", func(*heap.Mutator) { heap.Nil.Int() }, heap.ErrWrongType, "nil is not an integer"},
		{"Payload of an integer", func(*heap.Mutator) { heap.Int(3).Payload() }, heap.ErrWrongType, "3 is not an immediate"},
		{"Pop below the frame", func(m *heap.Mutator) { m.Pop() }, heap.ErrBadFrame, "depth 0"},
		{"Peek above the top", func(m *heap.Mutator) { m.Push(heap.Nil); m.Peek(-1) }, heap.ErrBadFrame, "depth -1"},
		{"Leave twice", func(m *heap.Mutator) { f := m.Enter(); m.Leave(f); m.Enter(); m.Leave(f) }, heap.ErrBadFrame, "ended"},
		{"zero Frame", func(m *heap.Mutator) { m.Leave(heap.Frame{}) }, heap.ErrBadFrame, "ended"},
		{"ended Local", func(m *heap.Mutator) { f := m.Enter(); l := m.NewLocal(heap.Nil); m.Leave(f); l.Get(m) }, heap.ErrStaleRef, "frame"},
		{"endless Push", func(m *heap.Mutator) {
			for {
				m.Push(heap.Nil)
			}
		}, heap.ErrStackOverflow, "StackLimit"},
		{"endless Enter", func(m *heap.Mutator) {
			for {
				m.Enter()
			}
		}, heap.ErrStackOverflow, "StackLimit"},
		{"allocating during a loan", func(m *heap.Mutator) {
			m.WithBytes(m.NewArray(octets, 1), func([]byte) { m.New(pair) })
		}, heap.ErrInactive, "lent"},
		{"a safepoint during a loan", func(m *heap.Mutator) {
			m.WithBytes(m.NewArray(octets, 1), func([]byte) { m.Safepoint() })
		}, heap.ErrInactive, "lent"},
	}
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			m.Push(countdown(m, 100))
			for _, test := range tests {
				err := try(m, func() { test.call(m) })
				if !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.text) {
					t.Errorf("%s: got %v, want %v with %q", test.name, err, test.want, test.text)
				}
			}
			if n := h.Stats().Collections; n != 0 {
				t.Errorf("refusing took %d collections", n)
			}
			m.Collect()
			checkCountdown(t, m, m.Pop(), 100)
		})
	}, heap.MaxSize(heap.MiB), heap.StackLimit(1000))
}

func TestBadConfiguration(t *testing.T) {
	used := immix.New()
	open(t, used).Close()
	for name, test := range map[string]struct {
		collector collector.Collector
		options   []heap.Option
		want      error
		text      string
	}{
		"no collector":     {nil, nil, heap.ErrBadOption, "collector"},
		"used collector":   {used, nil, heap.ErrCollectorInUse, "new one"},
		"min above max":    {immix.New(), []heap.Option{heap.MaxSize(heap.MiB), heap.MinSize(2 * heap.MiB)}, heap.ErrBadOption, "MinSize(2097152) is above"},
		"negative size":    {immix.New(), []heap.Option{heap.MaxSize(-1)}, heap.ErrBadOption, "MaxSize(-1)"},
		"64 GiB":           {immix.New(), []heap.Option{heap.MaxSize(64 * heap.GiB)}, heap.ErrBadOption, "MaxSize"},
		"no workers":       {immix.New(), []heap.Option{heap.Workers(0)}, heap.ErrBadOption, "Workers(0)"},
		"negative timeout": {immix.New(), []heap.Option{heap.StallTimeout(-time.Second)}, heap.ErrBadOption, "-1s"},
		"nil clock":        {immix.New(), []heap.Option{heap.SoftClock(nil)}, heap.ErrBadOption, "SoftClock"},
		"zero option":      {immix.New(), []heap.Option{{}}, heap.ErrBadOption, "zero Option"},
		"threshold":        {marksweep.New(marksweep.CompactAbove(2)), nil, heap.ErrBadOption, "CompactAbove(2)"},
		"all young":        {generational.New(generational.YoungSize(heap.GiB)), []heap.Option{heap.MaxSize(heap.MiB)}, heap.ErrBadOption, "YoungSize"},
	} {
		if _, err := heap.New(test.collector, test.options...); !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("%s: got %v, want %v with %q", name, err, test.want, test.text)
		}
	}
}

func TestZeroHeapIsClosed(t *testing.T) {
	var h heap.Heap
	wantError(t, attempt(&h, func(m *heap.Mutator) { m.New(pair) }), heap.ErrClosed)
}
