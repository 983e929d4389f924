package cms_test

import (
	"fmt"

	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/heap"
)

func Example() {
	c := cms.New(cms.InitiatingOccupancy(0)) // start a cycle after any young collection
	h, err := heap.New(c, heap.MaxSize(64*heap.MiB))
	if err != nil {
		panic(err)
	}
	defer h.Close()
	marked := make(chan struct{})
	h.Subscribe(func(e heap.Event) {
		if fmt.Printf("%s (%s)\n", e.Kind, e.Cause); e.Kind == cms.Remark {
			close(marked)
		}
	})
	_ = h.Run(func(m *heap.Mutator) error {
		m.CollectYoung()
		return nil
	})
	<-marked
	// Output:
	// Young (Explicit)
	// Initial Mark (CMS Initial Mark)
	// Remark (CMS Final Remark)
}
