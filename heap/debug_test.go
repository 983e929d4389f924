package heap_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/marksweep"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/heap"
)

var chain = heap.Record("Chain", heap.Slots("next"))

// hasty is a collector with a bug: it frees the object at the end of each
// rooted chain, by hiding it from the trace.
type hasty struct {
	collector.Collector
	host collector.Host
}

func (c *hasty) Init(host collector.Host) error {
	c.host = host
	return c.Collector.Init(host)
}

func (c *hasty) Collect(r collector.Request) collector.Report {
	g := object.In(c.host.Memory())
	for root := range c.host.Roots(collector.Everything) {
		slot := root
		for g.Slot(slot.Address(), 0).IsObject() {
			slot = g.Slot(slot.Address(), 0)
		}
		defer func(last object.Slot) { *slot = last }(*slot)
		*slot = object.Nil
	}
	return c.Collector.Collect(r)
}

// onChain runs fn on a heap of c that holds a chain of n objects.
func onChain(c collector.Collector, n int, fn func(*heap.Mutator, heap.Ref), options ...heap.Option) error {
	h, err := heap.New(c, append(options, heap.MaxSize(heap.MiB))...)
	if err != nil {
		return err
	}
	defer h.Close()
	return h.Run(func(m *heap.Mutator) error {
		first := heap.Nil
		for range n {
			first = m.New(chain, first)
		}
		fn(m, m.Keep(first))
		return nil
	})
}

func collectOnly(m *heap.Mutator, _ heap.Ref) { m.Collect() }

func ExampleVerify() {
	buggy := &hasty{Collector: marksweep.New()}
	fmt.Println(onChain(buggy, 3, collectOnly, heap.Verify(), heap.Poison()))
	// Output: heap is corrupt: after a Full pause, stack root -> Chain.next -> Chain.next points to freed memory
}

func TestPoisonMakesADanglingReferenceFail(t *testing.T) {
	use := func(m *heap.Mutator, first heap.Ref) {
		m.Collect()
		m.Load(m.Load(first, 0), 0)
	}
	if err := onChain(&hasty{Collector: marksweep.New()}, 2, use); err != nil {
		t.Errorf("without Poison the bug should go unnoticed, but: %v", err)
	}
	if err := onChain(&hasty{Collector: marksweep.New()}, 2, use, heap.Poison()); !strings.Contains(fmt.Sprint(err), `"freed memory"`) {
		t.Errorf("got %v, want a failure that names freed memory", err)
	}
}

func TestVerifyWithoutPoisonNoticesWhenTheMemoryIsReused(t *testing.T) {
	err := onChain(&hasty{Collector: marksweep.New()}, 100, func(m *heap.Mutator, _ heap.Ref) {
		m.Collect()
		m.New(chain)
	}, heap.Verify())
	if !errors.Is(err, heap.ErrCorrupt) || !strings.Contains(err.Error(), "Chain.next -> (88 more) -> Chain.next") {
		t.Errorf("got %v, want ErrCorrupt with a shortened path", err)
	}
}

func TestVerifyChecksBeforeACollection(t *testing.T) {
	c := &hasty{Collector: marksweep.New()}
	err := onChain(c, 2, func(m *heap.Mutator, _ heap.Ref) {
		memory := c.host.Memory()
		*object.In(memory).Slot(memory.Span().Start, 0) = object.Slot(alloc.MaxAddress - 1)
		m.Collect()
	}, heap.Verify())
	if !errors.Is(err, heap.ErrCorrupt) || !strings.Contains(err.Error(), "before a collection") {
		t.Errorf("got %v, want ErrCorrupt before the collection", err)
	}
}

// hastyLater makes its mistake in a pause that its own goroutine asks for.
type hastyLater struct{ hasty }

func (c *hastyLater) Step() collector.Progress { return collector.NeedPause }

func (c *hastyLater) Collect(r collector.Request) collector.Report {
	if r.Cause == collector.ConcurrentCycle {
		return c.hasty.Collect(r)
	}
	return c.Collector.Collect(r)
}

func TestVerifyReportsAConcurrentCollectorsPauseToTheMutators(t *testing.T) {
	err := onChain(&hastyLater{hasty{Collector: marksweep.New()}}, 2, func(m *heap.Mutator, _ heap.Ref) {
		m.Collect()
		for range 60_000 {
			m.Blocking(func() { time.Sleep(time.Millisecond) })
		}
	}, heap.Verify(), heap.Poison())
	if !errors.Is(err, heap.ErrCorrupt) {
		t.Errorf("got %v, want ErrCorrupt", err)
	}
}

func BenchmarkVerify(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		for name, options := range map[string][]heap.Option{"off": nil, "verify": {heap.Verify()}, "both": {heap.Verify(), heap.Poison()}} {
			b.Run(fmt.Sprintf("objects=%d/%s", n, name), func(b *testing.B) {
				if err := onChain(marksweep.New(), n, func(m *heap.Mutator, _ heap.Ref) {
					for b.Loop() {
						m.Collect()
					}
				}, options...); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
