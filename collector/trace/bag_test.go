package trace

import (
	"math"
	"testing"

	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestBagGivesBackWhatItIsGiven(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		var b bag
		// An item is owed from when it is added until it next comes out.
		owed, added := map[item]bool{}, map[item]bool{}
		fill := func(t *rapid.T, to *bag) {
			it := item(rapid.SampledFrom([]uint32{0, pageItems - 1, 5 * pageItems, math.MaxUint32 - 700}).Draw(t, "first"))
			step := item(rapid.SampledFrom([]int{0, 1, 31, 1000}).Draw(t, "step"))
			for n := rapid.IntRange(0, 3*packetItems).Draw(t, "n"); n > 0; it, n = it+step, n-1 {
				to.add(it)
				owed[it], added[it] = true, true
			}
		}
		receive := func(it item) {
			if delete(owed, it); !added[it] {
				t.Fatalf("%d was never added", it)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) { fill(t, &b) },
			"adopt": func(t *rapid.T) {
				var other bag
				fill(t, &other)
				if b.adopt(&other); !other.empty() {
					t.Fatal("the adopted bag still has items")
				}
			},
			"take": func(*rapid.T) {
				if !b.empty() {
					for _, it := range b.take().take(packetItems) {
						receive(it)
					}
				}
			},
		})
		b.drain(receive)
		if diff := cmp.Diff(map[item]bool{}, owed); diff != "" {
			t.Errorf("items were lost:\n%s", diff)
		}
	})
}
