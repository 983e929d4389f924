package replay_test

import (
	"math/rand/v2"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var (
	pair      = heap.Record("Pair", heap.Slots("car", "cdr"))
	vector    = heap.Array("Vector")
	text      = heap.Record("Text", heap.Slots("next"), heap.Words("hash"), heap.ByteTail())
	numbers   = heap.WordArray("Numbers")
	weakSlots = heap.WeakArray("WeakSlots")
)

// world is what the mutators of a random program share.
type world struct {
	table, weak, references *roots.Handle
	queue                   *refs.Queue
}

const places = 16

func newWorld(m *heap.Mutator) *world {
	return &world{
		roots.NewHandle(m, m.NewArray(vector, places)), roots.NewHandle(m, m.NewArray(weakSlots, places)),
		roots.NewHandle(m, m.NewArray(vector, places)), refs.NewQueue(m),
	}
}

// program does, at random, everything that a recording has to follow.
type program struct {
	*world
	*rand.Rand
	m      *heap.Mutator
	alone  bool // no other mutator can race with its plain stores
	locals []heap.Local
	slice  *roots.Slice
	handle *roots.Handle
	stack  *roots.Stack
}

// run takes random steps, on a stack of the given depth.
func (w *world) run(m *heap.Mutator, seed uint64, steps, depth int, alone bool) {
	p := &program{world: w, Rand: rand.New(rand.NewPCG(seed, 0)), m: m, alone: alone}
	p.slice, p.handle, p.stack = roots.NewSlice(m), roots.NewHandle(m, heap.Nil), roots.NewStack(m)
	for range depth {
		p.locals = append(p.locals, m.NewLocal(heap.Nil))
		m.Push(heap.Nil)
	}
	for range steps {
		// The value lives in a plain Ref while what led to it is cut.
		value := p.value()
		if p.IntN(3) == 0 {
			p.put(heap.Nil)
		}
		if p.IntN(2) == 0 {
			value = p.allocate(value)
		}
		p.put(value)
		if p.IntN(200) == 0 {
			[]func() heap.Event{m.Collect, m.CollectYoung}[p.IntN(2)]()
		}
	}
}

func (p *program) value() heap.Ref {
	m, r := p.m, heap.Nil
	switch p.IntN(10) {
	case 0:
		return []heap.Ref{heap.Int(heap.MinInt), heap.Int(heap.MaxInt), heap.Int(-3), heap.Immediate(0, 0), heap.Immediate(heap.MaxTag, heap.MaxPayload)}[p.IntN(5)]
	case 1:
		r = m.LoadVolatile(p.weak.Get(m), p.IntN(places))
	case 2:
		switch reference := m.LoadVolatile(p.references.Get(m), p.IntN(places)); {
		case reference.IsNil():
		case m.TypeOf(reference).Name() == "Ephemeron":
			r = []func(*heap.Mutator) heap.Ref{refs.Ephemeron(reference).Key, refs.Ephemeron(reference).Value}[p.IntN(2)](m)
		default:
			r = refs.Get(m, reference)
		}
	case 3:
		r = p.queue.Poll(m)
	case 4:
		r = p.handle.Get(m)
	case 5:
		r = p.locals[p.place(len(p.locals))].Get(m)
	case 6:
		r = m.Peek(p.place(m.Operands()))
	case 7:
		if n := p.slice.Len(); n > 0 {
			r = p.slice.Get(m, p.IntN(n))
		}
	default:
		r = m.LoadVolatile(p.table.Get(m), p.IntN(places))
	}
	for m.Is(r, pair) && p.IntN(2) == 0 {
		r = m.LoadVolatile(r, p.IntN(2))
	}
	return r
}

// place picks one of a few places, spread over a stack of any depth.
func (p *program) place(n int) int { return p.IntN(4) * (n - 1) / 3 }

func (p *program) put(r heap.Ref) {
	switch m := p.m; p.IntN(12) {
	case 0:
		m.StoreVolatile(p.weak.Get(m), p.IntN(places), r)
	case 1:
		p.handle.Set(m, r)
	case 2:
		old := p.handle
		p.handle = roots.NewHandle(m, r)
		old.Release()
	case 3:
		p.locals[p.place(len(p.locals))].Set(m, r)
	case 4:
		m.Replace(p.place(m.Operands()), r)
	case 5:
		if p.slice.Append(m, r) > 4 {
			p.slice.Truncate(m, 0)
		}
	case 6:
		roots.Switch(m, p.stack)
		old := heap.Nil
		if m.Operands() > 0 {
			old = m.Pop()
		}
		if m.Push(r); p.IntN(8) == 0 {
			p.stack.Release()
			p.stack = roots.NewStack(m)
		}
		roots.Switch(m, nil)
		m.Replace(0, old)
	case 7, 8:
		if target := p.value(); m.Is(target, pair) {
			m.StoreVolatile(target, p.IntN(2), r)
		}
	case 9:
		if e := m.LoadVolatile(p.references.Get(m), p.IntN(places)); p.alone && e.IsObject() && m.TypeOf(e).Name() == "Ephemeron" {
			refs.Ephemeron(e).SetValue(m, r)
		} else if p.alone && e.IsObject() {
			refs.Clear(m, e)
		}
	default:
		table, i := p.table.Get(m), p.IntN(places)
		m.CompareAndSwap(table, i, m.LoadVolatile(table, i), r)
	}
}

func (p *program) allocate(r heap.Ref) heap.Ref {
	m, other := p.m, p.value()
	defer m.Leave(m.Enter())
	switch choice := p.IntN(24); {
	case choice == 0:
		return m.NewArray(text, p.IntN(600), r)
	case choice == 1:
		return m.NewArray(numbers, p.IntN(100))
	case choice == 2:
		values := make([]heap.Ref, 70)
		values[69] = r
		return m.NewArray(vector, 70, values...)
	case choice == 3 && p.alone:
		big := m.NewArray(vector, 600)
		m.Copy(big, p.IntN(500), []*roots.Handle{p.table, p.weak}[p.IntN(2)].Get(m), 0, places)
		m.Copy(big, 0, big, 100, 400)
		return big
	case choice == 4:
		loader := m.Keep(m.NewLoader("loader", heap.Nil))
		return m.Clone(m.New(m.DefineType(loader, "Loaded", heap.Slots("field")), m.New(pair)))
	case !r.IsObject() || choice > 12:
		return m.New(pair, r, heap.Int(p.IntN(1000)))
	case choice == 5 && p.alone && (m.Is(r, pair) || m.Is(r, vector)):
		return m.Clone(r)
	case choice == 6:
		r = m.Keep(r)
		m.Lock(r)
		defer m.Unlock(r)
		return m.New(pair)
	}
	var reference heap.Ref
	if m.Same(r, other) {
		other = heap.Nil
	}
	switch p.IntN(4) {
	case 0:
		reference = refs.NewSoft(m, r)
	case 1:
		reference = refs.NewWeak(m, r, refs.WithQueue(p.queue), refs.WithPayload(other))
	case 2:
		reference = refs.NewPhantom(m, r, p.queue)
	default:
		reference = refs.NewEphemeron(m, r, other)
	}
	m.StoreVolatile(p.references.Get(m), p.IntN(places), reference)
	return heap.Nil
}
