// Hello is the README's program: a script that runs out of memory, and a
// process that carries on.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
)

var pair = heap.Record("Pair", heap.Slots("car", "cdr"))

func main() {
	h, err := heap.New(immix.New(), heap.MaxSize(8*heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	err = h.Run(func(m *heap.Mutator) error {
		p := m.Keep(m.New(pair, heap.Int(42), heap.Nil)) // kept: good until Run returns
		m.Collect()
		fmt.Println(m.Load(p, 0).Int()) // prints: 42
		for {
			m.Store(p, 1, m.New(pair, heap.Nil, m.Load(p, 1))) // a leak
		}
	})
	fmt.Println(errors.Is(err, heap.ErrOutOfMemory)) // prints: true
}
