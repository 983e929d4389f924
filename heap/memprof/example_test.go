package memprof_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/google/pprof/profile"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/memprof"
)

var point = heap.Record("Point", heap.Words("x", "y"))

func Example() {
	h, err := heap.New(generational.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	if err := memprof.Start(h, 1); err != nil { // in production, memprof.DefaultInterval
		log.Fatal(err)
	}
	h.Run(func(m *heap.Mutator) error {
		for range 100 {
			m.New(point)
		}
		return nil
	})

	var out bytes.Buffer // or a file, for go tool pprof
	if err := memprof.Write(&out, h); err != nil {
		log.Fatal(err)
	}
	p, _ := profile.Parse(&out)
	fmt.Println(p.Sample[0].Label["type"], p.Sample[0].Value)
	// Output: [Point] [100 2400 0 0]
}
