package alloc_test

import (
	"slices"
	"testing"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/internal/proptest"
	"pgregory.net/rapid"
)

func TestRegionsGiveTheLowestRunThatFits(t *testing.T) {
	const size = 2 * alloc.Page
	proptest.Check(t, func(t *rapid.T) {
		memory, err := alloc.Map(alloc.Page * alloc.Words(rapid.IntRange(16, 140).Draw(t, "pages")))
		if err != nil {
			t.Fatal(err)
		}
		defer memory.Unmap()
		space := alloc.NewRegions(memory, memory.Span(), size)
		taken := make([]bool, space.Len())
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				words := alloc.Words(rapid.IntRange(1, int(6*size)).Draw(t, "words"))
				var want alloc.Span
				for first, n := 0, space.Needed(words); first+n <= len(taken); first++ {
					if run := space.Span(first, first+n); run.Size() >= words && !slices.Contains(taken[first:first+n], true) {
						want = run
						copy(taken[first:], slices.Repeat([]bool{true}, n))
						break
					}
				}
				if got := space.Take(words); got != want {
					t.Fatalf("took %v, want %v", got, want)
				}
				for i := range memory.Bytes(want) {
					memory.Bytes(want)[i] = 1
				}
			},
			"return": func(t *rapid.T) {
				if i := rapid.IntRange(0, len(taken)-1).Draw(t, "region"); taken[i] {
					taken[i] = false
					space.Return(i)
				}
			},
			"trim": func(t *rapid.T) { space.Trim(rapid.IntRange(0, 3).Draw(t, "keep"), 5*size) },
			"": func(t *rapid.T) {
				free := 0
				for i, isTaken := range taken {
					span := space.Span(i, i+1)
					if !isTaken {
						free++
					} else if i >= space.Reached() || space.Index(span.End-1) != i || slices.Contains(memory.Bytes(span), 0) {
						t.Fatalf("region %d is out of reach, misnumbered or released", i)
					}
				}
				if space.Free() != free {
					t.Fatalf("%d regions are free, want %d", space.Free(), free)
				}
			},
		})
	})
}
