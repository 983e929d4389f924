package hprof_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/hprof"
)

// Inside Run, a dump is wrapped in Blocking. It then shows the caller's stack too.
func Example() {
	h, err := heap.New(generational.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	var out bytes.Buffer
	err = h.Run(func(m *heap.Mutator) (err error) {
		m.Blocking(func() { err = hprof.Write(&out, h) })
		return err
	})
	fmt.Printf("%.18s %v\n", out.Bytes(), err)
	// Output: JAVA PROFILE 1.0.2 <nil>
}
