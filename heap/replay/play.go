package replay

import (
	"io"
	"math"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/vm"
)

// Replay is a file that has been played. It keeps the roots with which the
// file ended, until it is released or its heap closes.
type Replay struct {
	// Events counts the allocations, stores, root changes, weak reads and
	// collections that were played.
	Events int64
	roots  vm.RootList
}

// Release lets go of the replay's objects. Any goroutine may call it, more than once.
func (r *Replay) Release() {
	if r != nil {
		r.roots.Release()
	}
}

// Play does to m's heap what a recording or a GarCoSim text trace describes.
// Either may be gzipped. It reads r as it goes, and other mutators' pauses wait
// for each read. It may collect.
//
// A fault in the file is a [*FileError], and a heap that is too small gives
// [heap.ErrOutOfMemory]. After either, what was played is garbage.
func Play(m *heap.Mutator, r io.Reader) (replay *Replay, err error) {
	from, err := open(r)
	if err != nil {
		return nil, err
	}
	p := &player{decoder: decoder{source: from}, public: m, m: access.Mutator(m), replay: new(Replay)}
	if err = p.run(); err != nil {
		p.replay.Release()
		return nil, err
	}
	return p.replay, nil
}

type player struct {
	decoder
	public *heap.Mutator
	m      *vm.Mutator
	replay *Replay

	objects vm.Directory[pin]
	rooted  []number // in the order of the replay's roots
	cursor  number
	target  number
	shapes  [layoutPlaces]playedShape
	values  [maxCopy]object.Slot
}

// pin says how many times an object has been made a root, and which root it is.
type pin struct{ count, place uint32 }

type playedShape struct {
	object.Shape
	layout
}

func (p *player) run() (err error) {
	defer vm.Recover(&err)
	p.m.Safepoint()
	p.replay.roots.RootSet = vm.RootSet{Kind: vm.RootInternal, Name: "replay"}
	p.m.Hold(&p.replay.roots.Block)
	p.objects.Init(p.m.Heap())
	defer p.objects.Release()
	for p.fill() {
		for p.at < p.safe {
			p.play()
		}
	}
	return nil
}

func (p *player) play() {
	op := p.op()
	if op >= opAllocate {
		p.allocate(&p.shapes[op-opAllocate])
		p.replay.Events++
		return
	}
	switch op {
	case opLayout:
		p.defineLayout()
		return
	case opSeek:
		p.cursor = p.check(p.relative(p.uvarint()))
		return
	case opStore:
		p.target = p.check(p.relative(p.uvarint()))
		fallthrough
	case opStoreAgain:
		p.store(p.address(p.target), p.uvarint(), p.value())
	case opCopy:
		p.copy()
	case opRoot:
		p.root(p.check(p.relative(p.uvarint())))
	case opUnroot:
		p.unroot(p.check(p.relative(p.uvarint())))
	case opHold:
		p.root(p.check(p.uvarint()))
	case opUnhold:
		p.unroot(p.check(p.uvarint()))
	case opWeakRead:
		p.take(p.check(p.relative(p.uvarint())))
	case opCollect:
		p.public.Collect()
	case opCollectYoung:
		p.public.CollectYoung()
	default:
		p.malformed("no event has the code %d", op)
	}
	p.replay.Events++
}

func (p *player) relative(x uint64) uint64 { return uint64(int64(p.cursor) - unzigzag(x)) }

// check fails unless an object has had the number n, or n is 0.
func (p *player) check(n uint64) number {
	if n >= uint64(len(p.objects.Entries)) {
		p.missing(n)
	}
	return number(n)
}

func (p *player) address(n number) alloc.Address {
	a := p.objects.Entries[n].Address
	if a == 0 {
		p.missing(uint64(n))
	}
	return a
}

func (p *player) missing(n uint64) {
	if n == 0 || n >= uint64(len(p.objects.Entries)) {
		p.fail(problem(ErrUnknownObject, "no object has the number %d; record the file again", int64(n)))
	}
	p.fail(problem(ErrUseAfterDeath, "object %d has been collected; record the file again", n))
}

// take returns an object that is to be stored or rooted. A file may name one
// that is unreachable, so a concurrent collector has to be told.
func (p *player) take(n number) object.Slot {
	s := object.Slot(p.address(n))
	p.m.KeepAlive(s)
	return s
}

func (p *player) value() object.Slot {
	const immediates = uint64(object.IntTag) - uint64(alloc.MaxAddress)
	switch x := p.uvarint(); {
	case x&objectTag != 0:
		return p.take(p.check(p.relative(x >> 1)))
	case x == 0:
		return object.Nil
	case x&intTag != 0 && x>>2 < 1<<31:
		return object.Slot(unzigzag(x>>2)) | object.IntTag
	case x&intTag == 0 && x>>2 <= immediates:
		return object.Slot(alloc.MaxAddress) + object.Slot(x>>2-1)
	}
	p.malformed("a value does not fit a slot")
	return object.Nil
}

func (p *player) readValues(n int) []object.Slot {
	values := p.values[:n]
	for i := range values {
		values[i] = p.value()
	}
	return values
}

func (p *player) defineLayout() {
	place := p.below(layoutPlaces)
	l := layout{
		kind: object.Kind(p.below(math.MaxUint8)), unit: unit(p.below(math.MaxUint8)), values: uint8(p.below(math.MaxUint8)),
		slots: p.below(math.MaxUint32), length: p.below(math.MaxUint32),
	}
	shape, ok := l.shape()
	if !ok {
		p.malformed("no object can have this layout")
	}
	p.shapes[place] = playedShape{shape, l}
}

func (p *player) allocate(s *playedShape) {
	values, n := p.readValues(int(s.values)), p.cursor+1
	if s.Header == 0 {
		p.malformed("an allocation comes before its layout")
	}
	if int(n) == len(p.objects.Entries) {
		p.checkRoom()
	} else if p.objects.Entries[n].Data.count > 0 {
		p.malformed("a new object takes the number of a root")
	}
	for i := int(s.slots); i < len(values); i++ {
		p.checkHidden(s.Header, i, values[i])
	}
	g, a := p.m.Graph, p.m.Create(s.Shape, values)
	if s.unit == tracedBytes {
		*g.Word(g.RawSpan(a).Start) = uint64(s.length)
	} else if s.kind == object.Soft {
		// The file holds a soft referent for as long as the recorded heap did.
		// Leaving the rest to the clock would make replays differ.
		*g.LastUse(a) = math.MinInt64
	}
	p.objects.Put(n, a)
	p.cursor = n
}

// checkRoom stops the directory from outgrowing the heap. A recording uses
// numbers for at most twice its live objects and one short epoch.
func (p *player) checkRoom() {
	size := p.m.Heap().Config.Max
	if used := uint64(len(p.objects.Entries)); used > min(2*uint64(size)+16*shortestEpoch, maxNumber) {
		panic(&vm.Failure{Err: &heap.OutOfMemoryError{
			Area: heap.AreaHeap, Requested: alloc.WordBytes, Used: size.Bytes(), Limit: size.Bytes(),
			Advice: "the file has more objects at once than this heap could hold; raise MaxSize",
		}})
	}
}

func (p *player) store(a alloc.Address, i uint64, value object.Slot) {
	if h := p.m.Graph.Header(a); i >= uint64(h.Slots()) {
		if i >= uint64(h.AllSlots()) {
			p.malformed("a store to slot %d of an object with %d", i, h.Slots())
		}
		if p.checkHidden(h, int(i), value); int(i) > h.Hidden() && *p.m.Graph.Hidden(a) == object.Nil {
			return // this heap has cleared the ephemeron sooner than the recorded one
		}
	}
	p.m.Write(a, int(i), value)
}

// checkHidden fails unless slot i, which programs cannot see, may hold value.
// It is padding, the hidden slot, or an ephemeron's value.
func (p *player) checkHidden(h object.Header, i int, value object.Slot) {
	if value != object.Nil && (i < h.Hidden() || i == h.Hidden() && !value.IsObject()) {
		p.malformed("hidden slot %d cannot hold this value", i)
	}
}

func (p *player) copy() {
	a := p.address(p.check(p.relative(p.uvarint())))
	i := uint64(p.below(math.MaxInt32))
	values := p.readValues(int(p.below(maxCopy + 1)))
	if i+uint64(len(values)) <= uint64(p.m.Graph.Header(a).Slots()) {
		if len(values) > 0 {
			p.m.WriteSlots(a, int(i), values)
		}
		return
	}
	for k, value := range values {
		p.store(a, i+uint64(k), value)
	}
}

func (p *player) root(n number) {
	s, e := p.take(n), &p.objects.Entries[n].Data
	if e.count == math.MaxUint32 {
		p.malformed("object %d is made a root too many times", n)
	}
	if e.count++; e.count == 1 {
		e.place = uint32(len(p.rooted))
		p.rooted = append(p.rooted, n)
		p.replay.roots.Append(p.m, s)
	}
}

func (p *player) unroot(n number) {
	e, roots := &p.objects.Entries[n].Data, &p.replay.roots
	if e.count == 0 {
		p.malformed("object %d stops being a root, but is not one", n)
	}
	if e.count--; e.count > 0 {
		return
	}
	last := len(p.rooted) - 1
	if moved := p.rooted[last]; moved != n {
		p.rooted[e.place], p.objects.Entries[moved].Data.place = moved, e.place
		roots.Set(int(e.place), roots.At(last))
	}
	p.rooted = p.rooted[:last]
	roots.Truncate(last)
}
