package collectortest

import (
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
)

// operation is a kind of step. One whose registers hold the wrong sort of value
// does nothing, and indexes wrap, so any subset of a program is a program.
type operation struct {
	// format prints a step. It is given the registers A, B and C, then N and M.
	format string
	weight int
	most   int // the largest N
	run    func(*machine, step)
}

// The operations that open a program are known by their place.
const (
	opBallast = iota
	opGraph
)

var operations = []operation{
	opBallast: {"ballast = a list that takes %[4]d%% of the heap", 2, 45, func(m *machine, s step) {
		m.setRegister(ballast, value{})
		m.setRegister(ballast, m.newList(m.share(s.N)))
	}},
	opGraph: {"r%[1]d = a random graph of %[4]d nodes", 1, 300, assign(func(m *machine, s step) value { return m.newGraph(s.N) })},

	{"r%[1]d = New(Pair, r%[2]d, r%[3]d)", 10, 0, assign(func(m *machine, s step) value {
		return m.newRecord(pair, m.registers[s.B], m.registers[s.C])
	})},
	{"r%[1]d = New(Node, r%[2]d)", 6, 0, assign(func(m *machine, s step) value { return m.newRecord(triple, m.registers[s.B]) })},
	{"r%[1]d = New(Empty)", 2, 0, assign(func(m *machine, s step) value { return m.newRecord(empty) })},
	newArrays(array, 3, 40),
	newArrays(array, 3, 3000),
	newArrays(weakArray, 2, 6),
	newArrays(weakArray, 1, 700),
	newArrays(byteArray, 2, 9000),
	newArrays(wordArray, 1, 130),
	newArrays(text, 1, 40),
	{"r%[1]d = NewArray(Array, as many slots as take %[4]d%% of the heap)", 1, 40, assign(func(m *machine, s step) value {
		return m.newArray(array, int(m.share(s.N)/4))
	})},
	{"r%[1]d = Clone(r%[2]d)", 3, 0, assign(func(m *machine, s step) value {
		if n := m.registers[s.B].object; n == nil || n.kind() >= object.Soft {
			return value{}
		}
		return m.clone(m.registers[s.B])
	})},

	{"r%[1]d = nil", 6, 0, assign(func(*machine, step) value { return value{} })},
	{"r%[1]d = r%[2]d", 2, 0, assign(func(m *machine, s step) value { return m.registers[s.B] })},
	{"r%[1]d = Int(%[4]d)", 1, 9000, assign(func(m *machine, s step) value { return value{plain: m.m.slot(heap.Int(s.N))} })},
	{"r%[1]d = Immediate(0, %[4]d)", 1, 9000, assign(func(m *machine, s step) value { return value{plain: m.m.slot(heap.Immediate(0, s.N))} })},

	{"r%[1]d[%[4]d] = r%[2]d", 10, 3000, atSlot(func(m *machine, s step, n *node, i int) { m.store(n, i, m.registers[s.B]) })},
	{"r%[1]d[%[4]d] = New(Node, r%[2]d)", 10, 3000, atSlot(func(m *machine, s step, n *node, i int) {
		m.store(n, i, m.newRecord(triple, m.registers[s.B]))
	})},
	{"r%[2]d = r%[1]d[%[4]d]", 8, 3000, atSlot(func(m *machine, s step, n *node, i int) { m.setRegister(s.B, m.load(n, i)) })},
	{"r%[2]d, r%[1]d[%[4]d] = r%[1]d[%[4]d], nil", 6, 3000, atSlot(func(m *machine, s step, n *node, i int) {
		taken := m.load(n, i)
		m.store(n, i, value{})
		m.setRegister(s.B, taken)
	})},
	{"Copy(r%[1]d, %[4]d, r%[2]d, %[5]d, as many as fit)", 5, 3000, atSlot(func(m *machine, s step, n *node, i int) {
		from := m.registers[s.B].object
		if from == nil || len(from.slots) == 0 || from.shape.Header.HasBytes() || n.shape.Header.HasBytes() {
			return
		}
		j := s.M % len(from.slots)
		m.m.Copy(m.ref(m.registers[s.A]), i, m.ref(m.registers[s.B]), j, copy(n.slots[i:], from.slots[j:]))
	})},
	{"overwrite the raw data of r%[1]d", 1, 0, onObject(func(m *machine, _ step, n *node) { m.scribble(n) })},
	{"Hash(r%[1]d)", 3, 0, onObject(func(m *machine, _ step, n *node) { m.hash(n) })},

	newReferences("NewSoft(r%[2]d)", object.Soft, false),
	newReferences("NewSoft(r%[2]d, WithQueue, WithPayload(r%[3]d))", object.Soft, true),
	newReferences("NewWeak(r%[2]d)", object.Weak, false),
	newReferences("NewWeak(r%[2]d, WithQueue, WithPayload(r%[3]d))", object.Weak, true),
	newReferences("NewPhantom(r%[2]d, queue, WithPayload(r%[3]d))", object.Phantom, true),
	{"r%[1]d = NewWeak(r%[1]d)", 3, 0, assign(func(m *machine, s step) value {
		return m.newReference(object.Weak, m.registers[s.A], value{}, false)
	})},
	{"r%[2]d = refs.Get(r%[1]d)", 8, 0, onObject(func(m *machine, s step, n *node) {
		if n.isReference() {
			m.setRegister(s.B, m.get(n))
		}
	})},
	{"refs.Clear(r%[1]d)", 1, 0, onObject(func(m *machine, s step, n *node) {
		if n.isReference() {
			refs.Clear(m.m.Mutator, m.ref(m.registers[s.A]))
			n.hidden[0] = value{}
		}
	})},
	{"r%[1]d = the reference that last came off the queue", 1, 0, assign(func(m *machine, _ step) value {
		defer m.setRegister(inbox, value{})
		return m.registers[inbox]
	})},
	{"time passes", 2, 0, func(m *machine, _ step) { m.clock += 1000 }},

	{"Collect()", 2, 0, func(m *machine, _ step) { m.collect() }},
	{"CollectYoung()", 6, 0, func(m *machine, _ step) { m.age(1) }},
	{"CollectYoung(), %[4]d times", 1, object.MaxAge + 2, func(m *machine, s step) { m.age(s.N) }},
	{"Step(), %[4]d times", 5, 3, func(m *machine, s step) { m.advance(s.N) }},
	{"Step(), %[4]d times", 1, 40, func(m *machine, s step) { m.advance(s.N) }},
	{"allocate %[4]d%% of the heap as garbage", 2, 60, func(m *machine, s step) { m.litter(m.share(s.N)) }},
	{"grow a list until memory runs out, and drop it", 1, 0, func(m *machine, _ step) { m.newList(m.share(100)) }},

	{"the next %[4]d calls of Allocate are refused", 1, 4, func(m *machine, s step) { m.probe.refusals = s.N }},
	{"in the next pause, requests for room to evacuate fail in the pattern %08[4]b", 2, 255, func(m *machine, s step) {
		m.probe.evacuation = uint8(s.N)
	}},
}

func (m *machine) age(collections int) {
	for range collections {
		m.m.CollectYoung()
		m.audit()
	}
}

func assign(compute func(*machine, step) value) func(*machine, step) {
	return func(m *machine, s step) { m.setRegister(s.A, compute(m, s)) }
}

// onObject runs if register A holds an object.
func onObject(run func(*machine, step, *node)) func(*machine, step) {
	return func(m *machine, s step) {
		if v := m.registers[s.A]; v.object != nil {
			run(m, s, v.object)
		}
	}
}

// atSlot runs if register A holds an object with slots, and picks one of them.
func atSlot(run func(m *machine, s step, n *node, i int)) func(*machine, step) {
	return onObject(func(m *machine, s step, n *node) {
		if len(n.slots) > 0 {
			run(m, s, n, s.N%len(n.slots))
		}
	})
}

func newArrays(t *heap.Type, weight, longest int) operation {
	return operation{"r%[1]d = NewArray(" + t.Name() + ", %[4]d)", weight, longest,
		assign(func(m *machine, s step) value { return m.newArray(t, s.N) })}
}

func newReferences(format string, kind object.Kind, queued bool) operation {
	return operation{"r%[1]d = " + format, 2, 0, assign(func(m *machine, s step) value {
		var payload value
		if queued {
			payload = m.registers[s.C]
		}
		return m.newReference(kind, m.registers[s.B], payload, queued)
	})}
}
