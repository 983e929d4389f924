package nursery_test

import (
	"fmt"
	"testing"

	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/examples/customcollector/nursery"
	"github.com/gckit-go/gckit/heap"
)

func TestConformance(t *testing.T) { collectortest.Run(t, nursery.New) }

// Only the barrier can tell a young collection that the old box leads to the new one.
func Example() {
	h, err := heap.New(nursery.New(), heap.MaxSize(heap.MiB))
	if err != nil {
		panic(err)
	}
	defer h.Close()
	box := heap.Record("Box", heap.Slots("value"))
	err = h.Run(func(m *heap.Mutator) error {
		old := m.Keep(m.New(box))
		m.CollectYoung()
		m.Store(old, 0, m.New(box, heap.Int(42)))
		e := m.CollectYoung()
		fmt.Println(e.Kind, "copied", e.Copied, "bytes:", m.Load(m.Load(old, 0), 0))
		return nil
	})
	fmt.Println(err)
	// Output:
	// Young copied 16 bytes: 42
	// <nil>
}
