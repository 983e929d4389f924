package inspect_test

import (
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/inspect"
	"github.com/gckit-go/gckit/roots"
)

var (
	order  = heap.Record("Order", heap.Slots("next", "id"))
	orders = roots.NewStatic("orders")
)

func Example() {
	h, err := heap.New(generational.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	h.Run(func(m *heap.Mutator) error {
		for id := range 1000 {
			orders.Set(m, m.New(order, orders.Get(m), heap.Int(id)))
		}
		return nil
	})

	snapshot, err := inspect.Take(h)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(snapshot.Histogram())
	for _, suspect := range snapshot.Suspects() {
		fmt.Println(suspect.Object.Path().Root, "retains", suspect.Retained)
	}
	// Output:
	//  num     #instances         #bytes  class name (loader)
	// -------------------------------------------------------
	//    1:          1000          16000  Order
	// Total          1000          16000
	// static "orders" retains 16000
}

func ExampleWatch() {
	h, err := heap.New(generational.New(generational.MaxTenuringThreshold(1)))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	h.Run(func(m *heap.Mutator) error {
		orders.Set(m, m.New(order))
		inspect.Watch(m, orders.Get(m), "first order", func(c inspect.Change) { fmt.Println(c) })
		m.CollectYoung()
		m.CollectYoung()
		orders.Set(m, heap.Nil)
		m.Collect()
		return nil
	})
	// Output:
	// pause 0: "first order" moved from eden to survivor1
	// pause 1: "first order" promoted from survivor1 to old
	// pause 2: "first order" freed from old
}
