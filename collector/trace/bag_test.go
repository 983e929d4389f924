package trace

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gckit-go/gckit/internal/proptest"
)

func TestBagGivesBackWhatItIsGiven(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		nearlyTall := bag{height: leastHeight - 2}
		b := nearlyTall
		// An item is owed from when it is added until it next comes out.
		owed, added := map[item]bool{}, map[item]bool{}
		draw := func(t *rapid.T, most int, starts ...item) (items []item) {
			it := rapid.SampledFrom(append(starts, 0, pageItems-1, 2*pageItems)).Draw(t, "first")
			step := rapid.SampledFrom([]item{0, 1, 31, 100}).Draw(t, "step")
			for n := rapid.IntRange(0, most).Draw(t, "n"); n > 0; it, n = it+step, n-1 {
				items, owed[it], added[it] = append(items, it), true, true
			}
			return items
		}
		fill := func(t *rapid.T, to *bag) {
			for _, it := range draw(t, 4*packetItems) {
				to.add(it)
			}
		}
		receive := func(it item) {
			if delete(owed, it); !added[it] {
				t.Fatalf("%d was never added", it)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) { fill(t, &b) },
			"put": func(t *rapid.T) { b.put(packetOf(draw(t, packetItems))) },
			"put beneath": func(t *rapid.T) {
				b.putBeneath(packetOf(draw(t, packetItems)), rapid.IntRange(0, 4).Draw(t, "depth"))
			},
			"bits": func(t *rapid.T) { b.addBits(draw(t, packetItems, math.MaxUint32-300)) },
			"adopt": func(t *rapid.T) {
				other := nearlyTall
				fill(t, &other)
				if b.adopt(&other); !other.empty() {
					t.Fatal("the adopted bag still has items")
				}
			},
			"take": func(t *rapid.T) {
				for n := rapid.IntRange(1, 8).Draw(t, "packets"); n > 0 && !b.empty(); n-- {
					for _, it := range b.take().take(packetItems) {
						receive(it)
					}
				}
			},
		})
		for edges := range b.batches {
			for _, e := range edges {
				receive(item(e))
			}
		}
		if diff := cmp.Diff(map[item]bool{}, owed); diff != "" {
			t.Errorf("items were lost:\n%s", diff)
		}
	})
}
