package refs_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var (
	mixedGo    = heap.GoRecord("MixedGo", func(int) {}, heap.Slots("slot"), heap.Words("word"), heap.ByteTail())
	mixedTypes = []*heap.Type{
		nil, {}, heaptest.Pair, heaptest.Array, heaptest.Bytes, heap.WordArray("Words"), heap.WeakArray("Weak"),
		heap.Record("Text", heap.Slots("a"), heap.Words("b"), heap.ByteTail()),
		heap.Record("Closure", heap.Slots("a"), heap.Words("b"), heap.SlotTail()),
	}
)

// mixer makes random calls with random arguments, whether or not they suit.
type mixer struct {
	*rand.Rand
	m      *heap.Mutator
	values *roots.Slice
	queue  *refs.Queue
	types  [8]*heap.Type
	stacks [3]*roots.Stack
	frames [4]heap.Frame
	calls  [4]heap.Call
	kept   [4]heap.Ref
}

func (x *mixer) value() heap.Ref {
	if x.IntN(16) == 0 {
		return x.kept[x.IntN(len(x.kept))]
	}
	return x.values.Get(x.m, x.IntN(x.values.Len()))
}

// put mostly drops what is not an object, which would soon crowd out the rest.
func (x *mixer) put(r heap.Ref) {
	if r.IsObject() || x.IntN(8) == 0 {
		x.values.Set(x.m, x.IntN(x.values.Len()), r)
	}
}

func (x *mixer) first(r heap.Ref, _ bool) { x.put(r) }
func (x *mixer) index() int               { return x.IntN(4) - x.IntN(8)/7 }
func (x *mixer) length() int              { return x.IntN(1 << x.IntN(13)) }

func (x *mixer) someType() *heap.Type {
	if x.IntN(2) == 0 {
		return x.types[x.IntN(len(x.types))]
	}
	return mixedTypes[x.IntN(len(mixedTypes))]
}

func (x *mixer) define() {
	fields := []heap.Field{heap.Slots("a"), heap.Words("b"), heap.Statics("c"), heap.Constants(2), heap.SlotTail(), heap.ByteTail()}
	x.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	if x.IntN(2) == 0 {
		x.m.Push(x.m.NewLoader("loader", heap.Nil))
	} else {
		x.m.Push(x.value())
	}
	x.put(x.m.Peek(0))
	x.types[x.IntN(len(x.types))] = x.m.DefineType(x.m.Pop(), fmt.Sprint(x.IntN(4)), fields[:x.IntN(5)]...)
}

func (x *mixer) resurrect(f refs.Finalized) error {
	return f.Run(func(m *heap.Mutator, target heap.Ref) error {
		refs.NewPhantom(m, target, x.queue, refs.WithPayload(heap.Nil))
		return nil
	})
}

func (x *mixer) steps() []func() {
	m, v, i, put := x.m, x.value, x.index, x.put
	return []func(){
		func() { put(m.New(x.someType(), v())) },
		func() { put(m.New(x.someType())) },
		func() { put(m.NewArray(x.someType(), x.length())) },
		func() { put(m.NewArray(x.someType(), x.length(), v(), v())) },
		func() { put(m.Clone(v())) },
		func() { put(m.Load(v(), i())) },
		func() { m.Store(v(), i(), v()) },
		func() { m.StoreVolatile(v(), i(), v()) },
		func() { m.CompareAndSwap(v(), i(), heap.Nil, v()) },
		func() { m.Copy(v(), i(), v(), i(), i()) },
		func() { m.SetWord(v(), i(), x.Uint64()) },
		func() { m.SetByte(v(), i(), byte(x.Uint32())) },
		func() { r := v(); m.WriteBytes(r, 0, make([]byte, m.Len(r))) },
		func() { m.WithBytes(v(), func([]byte) { put(m.Clone(v())) }) },
		func() { m.Hash(v()) },
		func() { x.types[i()&3] = m.TypeOf(v()) },
		func() { put(m.Unpack(m.Pack(v()))) },
		func() { put(m.InternString(x.someType(), fmt.Sprint(i()))) },
		func() { put(m.Intern(v())) },
		func() { put(m.NewBuffer(x.length())) },
		func() { m.WithBuffer(v(), func(b []byte) { clear(b) }) },
		func() { put(mixedGo.New(m, 1, int64(x.length()))) },
		func() { mixedGo.SetOutsideBytes(m, v(), int64(x.length())) },
		func() { mixedGo.Release(m, v()) },
		x.define,
		func() { put(m.NewLoader("child", v())) },
		func() { put(m.TypeObject(x.someType())) },
		func() { put(m.LoaderOf(x.someType())) },
		func() { x.types[i()&3] = m.TypeFor(v()) },
		func() { x.types[i()&3] = m.FindType(v(), fmt.Sprint(i())) },
		func() { m.SetConstant(x.someType(), i(), v()) },
		func() { put(m.Constant(x.someType(), i())) },
		func() { put(refs.NewSoft(m, v(), refs.WithQueue(x.queue))) },
		func() { put(refs.NewWeak(m, v(), refs.WithQueue(x.queue), refs.WithPayload(v()))) },
		func() { put(refs.NewPhantom(m, v(), x.queue)) },
		func() { put(refs.NewEphemeron(m, v(), v())) },
		func() { put(refs.Get(m, v())) },
		func() { refs.Clear(m, v()) },
		func() { put(x.queue.Poll(m)) },
		func() { put(refs.Ephemeron(v()).Value(m)) },
		func() { refs.Ephemeron(v()).SetValue(m, v()) },
		func() { put(refs.NewWeakMap(m)) },
		func() { refs.WeakMap(v()).Set(m, v(), v()) },
		func() { x.first(refs.WeakMap(v()).Get(m, v())) },
		func() { refs.AddCleaner(m, v(), func() {}) },
		func() { refs.AddFinalizer(m, v(), x.resurrect) },
		func() { m.Lock(v()) },
		func() { m.Unlock(v()) },
		func() { m.Synchronized(v(), func(r heap.Ref) { m.Wait(r, time.Nanosecond) }) },
		func() { x.kept[i()&3] = m.Keep(v()) },
		func() { m.Push(v()) },
		func() { put(m.Pop()) },
		func() { x.frames[i()&3] = m.Enter() },
		func() { put(m.Return(x.frames[i()&3], v())) },
		func() { x.calls[i()&3] = m.EnterCall("call", 2, v()) },
		func() { put(x.calls[i()&3].Local(m, i())) },
		func() { c := x.calls[i()&3]; c.SetPC(m, 1); m.Leave(c.Frame) },
		func() { roots.Switch(m, x.stacks[x.IntN(len(x.stacks))]) },
		func() { s := &x.stacks[1+x.IntN(2)]; (*s).Release(); *s = roots.NewStack(m) },
	}
}

// attempt is Try without its frame, so that frames and stacks outlast a step.
func attempt(step func()) (failure any) {
	defer func() {
		failure = recover()
		if _, bug := failure.(runtime.Error); bug {
			panic(failure) // while the trace still shows where
		}
	}()
	step()
	return nil
}

func (x *mixer) run(m *heap.Mutator, count int) error {
	x.m = m
	steps := x.steps()
	for range count {
		failure := attempt(steps[x.IntN(len(steps))])
		if failure == nil {
			continue
		}
		// Try passes on a panic that is not one of the library's.
		if err := m.Try(func() error { panic(failure) }); errors.Is(err, heap.ErrCorrupt) || errors.Is(err, heap.ErrClosed) {
			return err
		}
	}
	return nil
}

func TestAnyMixtureOfCallsLeavesTheHeapSound(t *testing.T) {
	for seed, options := range [][]heap.Option{
		{heap.MaxSize(64 * heap.KiB)},
		{heap.MaxSize(heap.MiB), heap.CollectEvery(40)},
	} {
		heaptest.EachHeap(t, func(t *testing.T, h *heap.Heap) {
			x := &mixer{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
			heaptest.Run(t, h, func(m *heap.Mutator) {
				x.values, x.queue = roots.NewSlice(m), refs.NewQueue(m)
				for range 24 {
					x.values.Append(m, heap.Nil)
				}
			})
			for range 15 {
				if err := h.Run(func(m *heap.Mutator) error { return x.run(m, 1000) }); err != nil {
					t.Fatal(err)
				}
			}
			if h.Stats().Collections == 0 {
				t.Error("nothing was collected")
			}
		}, append(options, heap.Verify(), heap.Poison())...)
	}
}
