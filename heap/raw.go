package heap

import (
	"math"

	"github.com/gckit-go/gckit/alloc"
)

// Word returns word i of a record or word array.
func (m *Mutator) Word(r Ref, i int) uint64 { return *m.word(r, i) }

// SetWord sets word i of a record or word array.
func (m *Mutator) SetWord(r Ref, i int, value uint64) { *m.word(r, i) = value }

// Float returns word i as a float.
func (m *Mutator) Float(r Ref, i int) float64 { return math.Float64frombits(m.Word(r, i)) }

// SetFloat sets word i to a float.
func (m *Mutator) SetFloat(r Ref, i int, value float64) { m.SetWord(r, i, math.Float64bits(value)) }

// Byte returns byte i of a byte array or tail.
func (m *Mutator) Byte(r Ref, i int) byte { return *m.byte(r, i) }

// SetByte sets byte i of a byte array or tail.
func (m *Mutator) SetByte(r Ref, i int, value byte) { *m.byte(r, i) = value }

// ReadBytes fills p with an object's bytes from index i on.
func (m *Mutator) ReadBytes(r Ref, i int, p []byte) { copy(p, m.byteRange(r, i, len(p))) }

// WriteBytes copies p into an object's bytes from index i on.
func (m *Mutator) WriteBytes(r Ref, i int, p []byte) { copy(m.byteRange(r, i, len(p)), p) }

// WithBytes lends an object's bytes to fn, without copying. Until fn returns,
// m's calls that may collect fail and other mutators' collections wait, so fn
// must not block. It must not keep the slice.
func (m *Mutator) WithBytes(r Ref, fn func([]byte)) {
	bytes := m.bytes(r)
	m.vm.Lend(func() { fn(bytes) })
}

func (m *Mutator) word(r Ref, i int) *uint64 {
	words := m.words(r)
	if uint(i) >= uint(len(words)) {
		panic(m.badIndex(r, "word", i, len(words)))
	}
	return &words[i]
}

func (m *Mutator) byte(r Ref, i int) *byte {
	bytes := m.bytes(r)
	if uint(i) >= uint(len(bytes)) {
		panic(m.badIndex(r, "byte", i, len(bytes)))
	}
	return &bytes[i]
}

func (m *Mutator) byteRange(r Ref, i, n int) []byte {
	bytes := m.bytes(r)
	m.checkRange(r, i, n, len(bytes))
	return bytes[i : i+n]
}

// words returns an object's raw words, without its bytes.
func (m *Mutator) words(r Ref) []uint64 {
	g, a := m.vm.Graph, m.vm.Object(r.vm)
	raw := g.RawSpan(a)
	if g.Header(a).HasBytes() {
		raw, _ = raw.Cut(alloc.Words(len(m.TypeOf(r).vm.Words)))
	}
	return g.Words(raw)
}

// bytes returns an object's bytes, without its raw words.
func (m *Mutator) bytes(r Ref) []byte {
	g, a := m.vm.Graph, m.vm.Object(r.vm)
	switch h := g.Header(a); {
	case h.OnlyBytes():
		return g.Raw(a)
	case h.HasBytes():
		return g.Raw(a)[len(m.TypeOf(r).vm.Words)*alloc.WordBytes:]
	}
	return nil
}
