package customcollector_test

import (
	"fmt"
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/examples/customcollector"
	"github.com/gckit-go/gckit/examples/workloads"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
)

func TestConformance(t *testing.T) { collectortest.Run(t, customcollector.New) }

func Example() {
	h, err := heap.New(customcollector.New(), heap.Verify(), heap.Poison(), heap.CollectEvery(1))
	if err != nil {
		panic(err)
	}
	defer h.Close()
	box := heap.Record("Box", heap.Slots("value"))
	err = h.Run(func(m *heap.Mutator) error {
		kept := m.Keep(m.New(box, heap.Int(42)))
		weak := m.Keep(refs.NewWeak(m, m.New(box)))
		m.Collect()
		fmt.Println(m.Load(kept, 0), refs.Get(m, weak))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 42 nil
	// <nil>
}

func BenchmarkBintrees(b *testing.B) {
	w, err := workloads.Find("bintrees")
	if err != nil {
		b.Fatal(err)
	}
	for _, shrink := range []int{4, 0} {
		for name, newCollector := range map[string]func() collector.Collector{"custom": customcollector.New, "semispace": semispace.New} {
			b.Run(fmt.Sprintf("shrink=%d/%s", shrink, name), func(b *testing.B) {
				for b.Loop() {
					h, err := heap.New(newCollector(), heap.MaxSize(320*heap.MiB>>shrink))
					if err != nil {
						b.Fatal(err)
					}
					if err := h.Run(func(m *heap.Mutator) error {
						w.Run(m, shrink)
						return h.Close()
					}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
