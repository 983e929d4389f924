package compare_test

import (
	"context"
	"fmt"

	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/compare"
)

var pair = heap.Record("Pair", heap.Slots("car", "cdr"))

// buildList keeps a list of 20,000 pairs, and makes garbage as it goes.
func buildList(m *heap.Mutator) (checksum uint64, err error) {
	list := m.NewLocal(heap.Nil)
	for i := range 20_000 {
		m.New(pair)
		list.Set(m, m.New(pair, heap.Int(i), list.Get(m)))
	}
	return uint64(m.Load(list.Get(m), 0).Int()), nil
}

func Example() {
	plan := compare.Plan{
		Collectors: []compare.Collector{
			{Name: "markcompact", New: markcompact.New},
			{Name: "semispace", New: semispace.New},
		},
		Workloads: []compare.Workload{{Name: "list", Run: buildList}},
		Multiples: []float64{1.5, 3},
		Runs:      3,
	}
	results, err := plan.Run(context.Background())
	if err != nil {
		panic(err)
	}
	for _, r := range results {
		fmt.Println(r.Multiple, r.Collector, r.OutOfMemory, r.LiveObjects)
	}
	// Output:
	// 1.5 markcompact false 20000
	// 1.5 semispace true 0
	// 3 markcompact false 20000
	// 3 semispace false 20000
}
