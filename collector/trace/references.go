package trace

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
)

// Reachability is what reference processing needs from whatever decides which
// objects live.
type Reachability interface {
	// Locate returns where an object is now, or 0 if it has not been reached.
	Locate(alloc.Address) alloc.Address
	// Visit reaches the object in a slot, and updates the slot.
	Visit(*object.Slot)
	// Weaken updates the slots whose objects have been reached, and clears
	// those whose objects have not.
	Weaken([]object.Slot)
	// Drain reaches everything that follows from the visits so far. It calls
	// [References.Discover] and [References.Reached] as it goes.
	Drain()
}

// References clears and enqueues soft, weak and phantom references, resolves
// ephemerons and schedules finalizers, in HotSpot's order. A [Tracer] has its
// own; this type is for collectors that find live objects another way. The
// zero value is ready to use.
type References struct {
	found
	// remembered is parts of weak arrays that are not being traced.
	remembered []slotRange
	// waiting holds ephemerons by the key that they wait for. The key's header
	// says that it is awaited, so a chain of them resolves in linear time.
	waiting map[alloc.Address]uint32
	waiters []waiter
	ready   []alloc.Address
}

// waiter is a link in a key's list of ephemerons. Links are numbered from 1.
type waiter struct {
	ephemeron alloc.Address
	next      uint32
}

// found is the references that a trace has set aside.
type found struct{ weak, phantom, ephemerons, arrays []alloc.Address }

func (f *found) add(a alloc.Address, kind object.Kind) {
	switch kind {
	case object.Phantom:
		f.phantom = append(f.phantom, a)
	case object.Ephemeron:
		f.ephemerons = append(f.ephemerons, a)
	case object.WeakSlots:
		f.arrays = append(f.arrays, a)
	default:
		f.weak = append(f.weak, a)
	}
}

func (f *found) adopt(o *found) {
	move := func(to, from *[]alloc.Address) {
		if len(*to) == 0 {
			*to, *from = *from, *to
		} else {
			*to, *from = append(*to, *from...), (*from)[:0]
		}
	}
	move(&f.weak, &o.weak)
	move(&f.arrays, &o.arrays)
	move(&f.phantom, &o.phantom)
	move(&f.ephemerons, &o.ephemerons)
}

func (f *found) reset() {
	*f = found{f.weak[:0], f.phantom[:0], f.ephemerons[:0], f.arrays[:0]}
}

// Discover sets aside a live reference or weak array, at its final address,
// whose weak slots have not been followed. A soft reference that is to keep its
// referent is not discovered but traced; see [collector.Host.SoftCutoff].
func (r *References) Discover(a alloc.Address, kind object.Kind) { r.add(a, kind) }

// Reached must be called with the former address of each newly reached object
// whose header has [object.Awaited]. The caller clears that bit.
func (r *References) Reached(key alloc.Address) {
	for link := r.waiting[key]; link != 0; link = r.waiters[link-1].next {
		r.ready = append(r.ready, r.waiters[link-1].ephemeron)
	}
	delete(r.waiting, key)
}

// Process drains live, settles every discovered reference and updates the
// host's weak tables.
func (r *References) Process(host collector.Host, scope collector.Scope, live Reachability) {
	p := processor{r, host, object.In(host.Memory()), live}
	p.reachAll()
	p.clearWeak()
	if doomed := host.Finalize(scope, live.Locate); len(doomed) > 0 {
		for _, root := range doomed {
			live.Visit(root)
		}
		// What only the finalizable objects reach may hold references too.
		p.reachAll()
		p.clearWeak()
	}
	r.phantom = p.settle(r.phantom)
	host.UpdateWeak(scope, live.Locate)
}

type processor struct {
	*References
	host  collector.Host
	graph object.Graph
	live  Reachability
}

// reachAll drains until no ephemeron has a reached key and an unreached value.
func (p processor) reachAll() {
	for {
		p.live.Drain()
		if len(p.ephemerons) == 0 && len(p.ready) == 0 {
			return
		}
		// Visiting may discover more, so both lists are consumed as stacks.
		for len(p.ephemerons) > 0 {
			p.await(pop(&p.ephemerons))
		}
		for len(p.ready) > 0 {
			e := pop(&p.ready)
			p.live.Visit(p.graph.Hidden(e))
			p.live.Visit(p.graph.Extra(e))
		}
	}
}

func (p processor) await(ephemeron alloc.Address) {
	key := p.graph.Hidden(ephemeron).Address()
	if key == 0 || p.live.Locate(key) != 0 {
		p.ready = append(p.ready, ephemeron)
		return
	}
	if p.waiting == nil {
		p.waiting = make(map[alloc.Address]uint32, len(p.ephemerons))
	}
	p.waiters = append(p.waiters, waiter{ephemeron, p.waiting[key]})
	p.waiting[key] = uint32(len(p.waiters))
	p.graph.SetHeader(key, p.graph.Header(key)|object.Awaited)
}

// clearWeak settles the soft and weak references, and the ephemerons.
func (p processor) clearWeak() {
	for key, link := range p.waiting {
		p.graph.SetHeader(key, p.graph.Header(key)&^object.Awaited)
		for ; link != 0; link = p.waiters[link-1].next {
			e := p.waiters[link-1].ephemeron
			*p.graph.Hidden(e), *p.graph.Extra(e) = object.Nil, object.Nil
		}
	}
	p.waiting, p.waiters = nil, p.waiters[:0]
	p.weak = p.settle(p.weak)
	for len(p.arrays) > 0 {
		p.live.Weaken(p.graph.Slots(pop(&p.arrays)))
	}
	for _, r := range p.remembered {
		p.live.Weaken(p.graph.Range(r.first, int(r.n)))
	}
	p.remembered = p.remembered[:0]
}

// settle updates or clears each reference, and returns the list emptied.
func (p processor) settle(references []alloc.Address) []alloc.Address {
	for _, a := range references {
		referent := p.graph.Range(object.EdgeAt(a, p.graph.Header(a).Hidden()), 2)
		if referent[0] == object.Nil {
			continue // the program cleared it during a concurrent trace
		}
		if p.live.Weaken(referent[:1]); referent[0] == object.Nil && referent[1] != 0 {
			p.host.Enqueue(a)
		}
	}
	return references[:0]
}

func pop(stack *[]alloc.Address) alloc.Address {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}
