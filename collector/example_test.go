package collector_test

import (
	"errors"
	"fmt"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
)

// epsilon is the smallest collector there is: it never frees anything.
type epsilon struct{ *alloc.Bump }

func (e *epsilon) Init(host collector.Host) error {
	e.Bump = alloc.NewBump(host.Memory(), host.Memory().Span(), host.Config().Max)
	return nil
}

func (e *epsilon) Collect(r collector.Request) collector.Report {
	fmt.Println("asked to collect; last resort:", r.LastResort)
	return collector.Report{Kind: collector.FullCollection}
}

func (e *epsilon) Usage() []collector.Space { return []collector.Space{collector.Describe("all", e)} }

func Example() {
	h, err := heap.New(new(epsilon), heap.MaxSize(heap.MiB))
	if err != nil {
		panic(err)
	}
	defer h.Close()
	empty := heap.Record("Empty")
	err = h.Run(func(m *heap.Mutator) error {
		for {
			m.New(empty)
		}
	})
	fmt.Println(errors.Is(err, heap.ErrOutOfMemory))
	// Output:
	// asked to collect; last resort: false
	// asked to collect; last resort: true
	// true
}
