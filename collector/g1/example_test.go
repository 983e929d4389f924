package g1_test

import (
	"fmt"
	"time"

	"github.com/gckit-go/gckit/collector/g1"
	"github.com/gckit-go/gckit/heap"
)

func Example() {
	bytes := heap.ByteArray("Bytes")
	c := g1.New(g1.PauseGoal(10*time.Millisecond), g1.RegionSize(heap.MiB))
	h, err := heap.New(c, heap.MaxSize(64*heap.MiB))
	if err != nil {
		panic(err)
	}
	defer h.Close()
	_ = h.Run(func(m *heap.Mutator) error {
		m.NewArray(bytes, 3*heap.MiB/2) // humongous, and garbage at once
		e := m.CollectYoung()
		fmt.Println(e.Kind, "freed", e.Freed()/heap.KiB, "KiB")
		return nil
	})
	// Output: Young freed 1536 KiB
}
