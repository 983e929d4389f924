// Package alloc is the raw memory under a heap: one mapping, side tables over
// it, and the spaces that hand it out.
//
// It knows nothing of objects. A space hands a [Grant] to a mutator or a
// collector's worker, which bumps through it with a [Buffer]. Nothing here is
// checked or locked unless it says so.
package alloc

// Address is the index of an 8-byte word in a [Memory]. Zero is no address.
type Address uint32

// Words is a size in 8-byte words.
type Words uint32

const (
	// WordBytes is the size of a word.
	WordBytes = 8
	// Page is the unit in which memory is divided into spaces: 4 KiB.
	Page Words = 512
	// MaxAddress bounds every address. A slot uses the values above it for
	// integers and other immediates.
	MaxAddress Address = 1<<31 - 1<<24
	// MaxWords is the size of the largest Memory, just under 16 GiB.
	MaxWords = Words(MaxAddress) - Page
)

// WordsFor returns the words that hold n bytes, or MaxWords if that is less.
func WordsFor(n int64) Words {
	return Words((min(n, MaxWords.Bytes()) + WordBytes - 1) / WordBytes)
}

// Bytes returns w in bytes.
func (w Words) Bytes() int64 { return int64(w) * WordBytes }

// Floor rounds w down to a multiple of unit.
func (w Words) Floor(unit Words) Words { return w - w%unit }

// Ceil rounds w up to a multiple of unit.
func (w Words) Ceil(unit Words) Words { return (w + unit - 1).Floor(unit) }

// Add returns the address n words after a.
func (a Address) Add(n Words) Address { return a + Address(n) }

// Span is the addresses from Start up to, but not including, End.
type Span struct{ Start, End Address }

// Size returns the length of s.
func (s Span) Size() Words { return Words(s.End - s.Start) }

// Contains reports whether a lies in s.
func (s Span) Contains(a Address) bool { return a-s.Start < s.End-s.Start }

// Cut splits s after its first n words, or at its end if it is shorter.
func (s Span) Cut(n Words) (head, tail Span) {
	mid := s.Start.Add(min(n, s.Size()))
	return Span{s.Start, mid}, Span{mid, s.End}
}
