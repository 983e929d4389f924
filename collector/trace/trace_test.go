package trace_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/collector/marksweep"
	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/collector/trace"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/heaptest"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/gckit-go/gckit/refs"
	"pgregory.net/rapid"
)

// census counts the live bytes, and frees nothing.
type census struct {
	*alloc.Bump
	tracer *trace.Tracer
	marks  alloc.Bitmap
}

func (c *census) Init(host collector.Host) error {
	memory := host.Memory()
	c.Bump = alloc.NewBump(memory, memory.Span(), host.Config().Max)
	c.tracer, c.marks = trace.New(host, 1), alloc.NewBitmap(memory)
	return nil
}

func (c *census) Collect(collector.Request) collector.Report {
	c.marks.Clear(c.Filled())
	return c.tracer.Run(trace.Plan{Mark: []alloc.Span{c.Filled()}, Marks: c.marks}).Report("Census")
}

func (c *census) Usage() []collector.Space { return []collector.Space{collector.Describe("all", c)} }

var (
	node  = heap.Record("Node", heap.Slots("left", "right"))
	array = heap.Array("Array")
)

func Example() {
	h, _ := heap.New(new(census), heap.MaxSize(heap.MiB))
	defer h.Close()
	_ = h.Run(func(m *heap.Mutator) error {
		m.Keep(m.New(node, m.New(node)))
		m.New(node)
		fmt.Println(m.Collect().Marked, "of", h.Stats().Used, "bytes are live")
		return nil
	})
	// Output: 32 of 48 bytes are live
}

func tree(m *heap.Mutator, n int) heap.Ref {
	if n == 0 {
		return heap.Nil
	}
	m.Push(tree(m, n/2))
	right := tree(m, n-1-n/2)
	return m.New(node, m.Pop(), right)
}

// shapes build n nodes that are all reachable, and return the root.
var shapes = []struct {
	name  string
	build func(m *heap.Mutator, n int) heap.Ref
}{
	{"tree", tree},
	{"list", func(m *heap.Mutator, n int) (list heap.Ref) {
		for range n {
			list = m.New(node, heap.Nil, list)
		}
		return list
	}},
	{"comb", func(m *heap.Mutator, n int) heap.Ref {
		m.Push(heap.Nil)
		for range n / 2 {
			tooth := m.New(node)
			m.Push(m.New(node, tooth, m.Pop()))
		}
		return m.Pop()
	}},
	{"random", func(m *heap.Mutator, n int) heap.Ref {
		defer m.Leave(m.Enter())
		random := rand.New(rand.NewPCG(1, 2))
		all := m.Keep(m.NewArray(array, n))
		for i := range n {
			m.Store(all, i, m.New(node))
		}
		order := random.Perm(n)
		for i, at := range order {
			m.Store(m.Load(all, at), 0, m.Load(all, order[(i+1)%n]))
			m.Store(m.Load(all, at), 1, m.Load(all, random.IntN(n)))
		}
		return m.Load(all, 0)
	}},
}

var engines = []struct {
	name string
	new  func() collector.Collector
}{
	{"mark", func() collector.Collector { return marksweep.New() }},
	{"evacuate", semispace.New},
	{"compact", markcompact.New},
}

// onEveryShape calls run with each shape kept in a heap of each kind.
func onEveryShape(tb testing.TB, n int, workers []int, run func(name string, within func(func(*heap.Mutator)))) {
	for _, engine := range engines {
		for _, shape := range shapes {
			for _, w := range workers {
				run(fmt.Sprintf("%s/%s/%d/workers=%d", engine.name, shape.name, n, w), func(body func(*heap.Mutator)) {
					h, err := heap.New(engine.new(), heap.MinSize(int64(n)*48), heap.MaxSize(int64(n)*48), heap.Workers(w))
					if err == nil {
						defer h.Close()
						err = h.Run(func(m *heap.Mutator) error {
							m.Push(shape.build(m, n))
							body(m)
							return nil
						})
					}
					if err != nil {
						tb.Error(err)
					}
				})
			}
		}
	}
}

// fingerprint walks the graph breadth first and hashes its shape.
func fingerprint(m *heap.Mutator, root heap.Ref) (sum uint64) {
	numbers := map[uint32]uint64{m.Hash(root): 1}
	for queue := []heap.Ref{root}; len(queue) > 0; queue = queue[1:] {
		for i := range 2 {
			child := m.Load(queue[0], i)
			if !child.IsNil() && numbers[m.Hash(child)] == 0 {
				numbers[m.Hash(child)] = uint64(len(numbers) + 1)
				queue = append(queue, child)
			}
			sum = sum*1_000_003 + numbers[m.Hash(child)]
		}
	}
	return sum
}

// The graphs are large enough for helpers to start and for stacks to overflow.
func TestWorkersAgree(t *testing.T) {
	n := 100_000
	if testing.Short() {
		n = 20_000
	}
	onEveryShape(t, n, []int{1, 4}, func(name string, within func(func(*heap.Mutator))) {
		t.Run(name, func(t *testing.T) {
			within(func(m *heap.Mutator) {
				want := fingerprint(m, m.Peek(0))
				for range 3 {
					if used := m.Collect().Used(); used != int64(n)*16 {
						t.Errorf("%d bytes survived, not %d", used, n*16)
					}
				}
				if got := fingerprint(m, m.Peek(0)); got != want {
					t.Error("the graph has changed")
				}
			})
		})
	})
}

// The stacks fill and spill at different points for each mix of widths and distances.
func TestLongChainsOfMixedObjectsSurvive(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		engine := engines[rapid.IntRange(0, len(engines)-1).Draw(rt, "engine")]
		widest, wideEvery := rapid.IntRange(2, 140).Draw(rt, "widest"), rapid.IntRange(1, 8).Draw(rt, "wide every")
		reach := rapid.SampledFrom([]int{1, 4, 1000}).Draw(rt, "reach")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		h, err := heap.New(engine.new(), heap.MinSize(16*heap.MiB), heap.MaxSize(16*heap.MiB), heap.Workers(rapid.IntRange(1, 3).Draw(rt, "workers")))
		if err != nil {
			rt.Fatal(err)
		}
		defer h.Close()
		heaptest.Run(t, h, func(m *heap.Mutator) {
			list, frame := m.NewLocal(heap.Nil), m.Enter()
			leaves, size := m.Keep(m.NewArray(array, reach)), int64(0)
			for i := 0; size < heap.MiB; i++ {
				width := 2
				if random.IntN(wideEvery) == 0 {
					width = widest
				}
				link := m.NewArray(array, width, m.New(node))
				m.Store(leaves, i%reach, m.Load(link, 0))
				for slot := 1; slot < width-1; slot++ {
					m.Store(link, slot, m.Load(leaves, random.IntN(reach)))
				}
				m.Store(link, width-1, list.Get(m))
				list.Set(m, link)
				size += m.SizeOf(link) + m.SizeOf(m.Load(link, 0))
			}
			m.Leave(frame)
			if used := m.Collect().Used(); used != size {
				rt.Fatalf("%d bytes survived, not %d", used, size)
			}
		})
	})
}

// stuck tries to evacuate everything, and has nowhere to put it.
type stuck struct{ census }

func (c *stuck) Collect(collector.Request) collector.Report {
	c.marks.Clear(c.Filled())
	return c.tracer.Run(trace.Plan{Evacuate: []alloc.Span{c.Filled()}, To: nowhere{}, Recover: true, Marks: c.marks}).Report("Stuck")
}

type nowhere struct{}

func (nowhere) Allocate(alloc.Request) alloc.Grant { return alloc.Grant{} }
func (nowhere) Retire(alloc.Span)                  {}

func TestKeysThatCannotMoveWakeTheirEphemerons(t *testing.T) {
	const links = 2000
	heaptest.Run(t, heaptest.Open(t, new(stuck), heap.MaxSize(heap.MiB), heap.Verify()), func(m *heap.Mutator) {
		table, key := m.Keep(m.NewArray(array, links)), m.NewLocal(heap.Int(1))
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(links) {
			m.Push(key.Get(m))
			key.Set(m, m.New(node))
			m.Store(table, i, refs.NewEphemeron(m, key.Get(m), m.Pop()))
		}
		m.Collect()
		for i := range links {
			if refs.Ephemeron(m.Load(table, i)).Value(m).IsNil() {
				t.Fatalf("ephemeron %d lost its value", i)
			}
		}
	})
}

func TestEdgesAmongIntegersAreFound(t *testing.T) {
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			h := heaptest.Open(t, engine.new(), heap.MaxSize(heap.MiB))
			proptest.Check(t, func(rt *rapid.T) {
				// Lengths and places gather where one step of the scan meets the next.
				nearStep := rapid.Custom(func(t *rapid.T) int {
					return 128*rapid.IntRange(1, 20).Draw(t, "steps") + rapid.IntRange(-2, 2).Draw(t, "off")
				})
				n := nearStep.Draw(rt, "length")
				places := append(rapid.SliceOfN(nearStep, 0, 4).Draw(rt, "places"), n-1)
				heaptest.Run(t, h, func(m *heap.Mutator) {
					table, nodes := m.Keep(m.NewArray(array, n)), map[int]bool{}
					for i := 0; i < n; i += 2 {
						m.Store(table, i, heap.Int(i))
					}
					for _, i := range places {
						m.Store(table, i%n, m.New(node, heap.Int(i%n)))
						nodes[i%n] = true
					}
					if got, want := m.Collect().Used(), m.SizeOf(table)+16*int64(len(nodes)); got != want {
						rt.Fatalf("%d bytes survived, not %d", got, want)
					}
					for i := range nodes {
						if got := m.Load(m.Load(table, i), 0).Int(); got != i {
							rt.Fatalf("slot %d leads to node %d", i, got)
						}
					}
				})
			})
		})
	}
}

func BenchmarkIntegerArray(b *testing.B) {
	const n = 8_000_000
	heaptest.Run(b, heaptest.Open(b, marksweep.New(), heap.MaxSize(8*n)), func(m *heap.Mutator) {
		table := m.Keep(m.NewArray(array, n))
		for i := range n {
			m.Store(table, i, heap.Int(i))
		}
		for b.Loop() {
			m.Collect()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/slot")
	})
}

func BenchmarkCollect(b *testing.B) {
	for _, n := range []int{400_000, 4_000_000} {
		onEveryShape(b, n, []int{1, 2}, func(name string, within func(func(*heap.Mutator))) {
			b.Run(name, func(b *testing.B) {
				within(func(m *heap.Mutator) {
					m.Collect()
					for b.Loop() {
						m.Collect()
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/object")
				})
			})
		})
	}
}
