package refcount_test

import (
	"fmt"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/refcount"
	"github.com/gckit-go/gckit/heap"
)

var link = heap.Record("Link", heap.Slots("next"))

// Counting frees a list, and only the backup trace frees a ring.
func Example() {
	leak := func(c collector.Collector, ring bool) (bytes int64) {
		h, err := heap.New(c)
		if err != nil {
			panic(err)
		}
		defer h.Close()
		err = h.Run(func(m *heap.Mutator) error {
			frame := m.Enter()
			last := m.Keep(m.New(link))
			first := m.Keep(m.New(link, last))
			if ring {
				m.Store(last, 0, first)
			}
			m.Collect() // a new object is not counted until it survives a pause
			m.Leave(frame)
			bytes = m.Collect().Used()
			return nil
		})
		if err != nil {
			panic(err)
		}
		return bytes
	}
	fmt.Println("a list, without the backup:", leak(refcount.New(refcount.WithoutBackup()), false), "bytes left")
	fmt.Println("a ring, without the backup:", leak(refcount.New(refcount.WithoutBackup()), true), "bytes left")
	fmt.Println("a ring, with the backup:", leak(refcount.New(), true), "bytes left")
	// Output:
	// a list, without the backup: 0 bytes left
	// a ring, without the backup: 32 bytes left
	// a ring, with the backup: 0 bytes left
}
