package markcompact_test

import (
	"fmt"
	"testing"

	"github.com/gckit-go/gckit/collector/markcompact"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/proptest"
	"pgregory.net/rapid"
)

var array = heap.Array("Array")

// Only the objects above a gap move.
func Example() {
	h, err := heap.New(markcompact.New())
	if err != nil {
		panic(err)
	}
	defer h.Close()
	_ = h.Run(func(m *heap.Mutator) error {
		m.Keep(m.NewArray(array, 100))
		m.NewArray(array, 10)
		m.Keep(m.NewArray(array, 2))
		e := m.Collect()
		fmt.Println("marked", e.Marked, "and moved", e.Copied)
		return nil
	})
	// Output: marked 424 and moved 16
}

func TestSurvivorsStayInOrderWithoutGaps(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		h, err := heap.New(markcompact.New(), heap.MaxSize(heap.MiB))
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		if err := h.Run(func(m *heap.Mutator) error {
			var kept []heap.Ref
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 3000), 1, 60).Draw(t, "lengths") {
				if r := m.NewArray(array, n); rapid.Bool().Draw(t, "keep") {
					kept = append(kept, m.Keep(r))
				}
			}
			m.Collect()
			v := access.Mutator(m)
			next := v.Heap().Memory.Span().Start
			for i, r := range kept {
				if a := v.Object(access.Ref(r)); a != next {
					t.Fatalf("survivor %d is at %d, not %d", i, a, next)
				}
				next = next.Add(v.Graph.Size(next))
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	})
}
