package heap_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
)

func inSmallHeap(fn func(*heap.Mutator) error) {
	h, err := heap.New(immix.New(), heap.MaxSize(heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	if err := h.Run(fn); err != nil {
		log.Fatal(err)
	}
	h.Close()
	if err := h.AwaitCallbacks(context.Background()); err != nil {
		log.Fatal(err)
	}
}

type connection struct{ peer string }

var connectionType = heap.GoRecord("Connection", func(c *connection) { fmt.Println("hang up on", c.peer) })

func ExampleGoRecord() {
	inSmallHeap(func(m *heap.Mutator) error {
		r := connectionType.New(m, &connection{"the database"}, 64*heap.KiB)
		fmt.Println("talk to", connectionType.Get(m, r).peer)
		return nil
	})
	// Output:
	// talk to the database
	// hang up on the database
}

func ExampleMutator_WithBuffer() {
	source := strings.NewReader("from a socket")
	inSmallHeap(func(m *heap.Mutator) (err error) {
		buffer := m.Keep(m.NewBuffer(6))
		m.WithBuffer(buffer, func(p []byte) { _, err = io.ReadFull(source, p) })
		fmt.Println(string(m.Buffer(buffer)))
		return err
	})
	// Output: from a
}

func ExampleMutator_Pack() {
	var parcel heap.Parcel
	inSmallHeap(func(m *heap.Mutator) error {
		name := m.Keep(m.NewString(octets, "answer"))
		parcel = m.Pack(m.New(pair, name, m.NewInt64(42<<40)))
		return nil
	})
	inSmallHeap(func(m *heap.Mutator) error {
		entry := m.Unpack(parcel)
		fmt.Println(m.StringOf(m.Load(entry, 0)), m.Int64(m.Load(entry, 1))>>40)
		return nil
	})
	// Output: answer 42
}
