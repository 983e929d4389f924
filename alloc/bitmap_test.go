package alloc_test

import (
	"testing"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const bitmapSize = 5 * alloc.BitmapCell

func drawSpan(t *rapid.T) alloc.Span {
	start := rapid.IntRange(0, bitmapSize).Draw(t, "start")
	return alloc.Span{Start: alloc.Address(start), End: alloc.Address(rapid.IntRange(start, bitmapSize).Draw(t, "end"))}
}

// plainBitmap is the slow, obvious version.
type plainBitmap [bitmapSize]bool

func (p *plainBitmap) fill(s alloc.Span, value bool) {
	for a := s.Start; a < s.End; a++ {
		p[a] = value
	}
}

func (p *plainBitmap) next(s alloc.Span, value bool) alloc.Address {
	for s.Start < s.End && p[s.Start] != value {
		s.Start++
	}
	return s.Start
}

func (p *plainBitmap) gap(s alloc.Span, size alloc.Words) alloc.Span {
	for ; s.Start < s.End; s.Start++ {
		if gap := (alloc.Span{Start: s.Start, End: p.next(s, true)}); gap.Size() >= size {
			return gap
		}
	}
	return s
}

func TestBitmapMatchesPlainVersion(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		fast, plain := make(alloc.Bitmap, bitmapSize/alloc.BitmapCell), new(plainBitmap)
		edit := func(change func(alloc.Span), value bool) func(*rapid.T) {
			return func(t *rapid.T) {
				s := drawSpan(t)
				change(s)
				plain.fill(s, value)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set":    edit(fast.Set, true),
			"atomic": edit(fast.SetAtomic, true),
			"clear":  edit(fast.Clear, false),
			"": func(t *rapid.T) {
				s, size := drawSpan(t), alloc.Words(rapid.IntRange(1, 100).Draw(t, "size"))
				var count alloc.Words
				for a := range alloc.Address(bitmapSize) {
					if fast.Has(a) != plain[a] {
						t.Fatalf("bit %d is %v", a, fast.Has(a))
					}
					if plain[a] && s.Contains(a) {
						count++
					}
				}
				type answers struct {
					Count      alloc.Words
					Set, Clear alloc.Address
					Gap        alloc.Span
				}
				want := answers{count, plain.next(s, true), plain.next(s, false), plain.gap(s, size)}
				got := answers{fast.Count(s), fast.NextSet(s), fast.NextClear(s), fast.NextGap(s, size)}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Fatal(diff)
				}
			},
		})
	})
}
