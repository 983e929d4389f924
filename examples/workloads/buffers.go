package workloads

import "github.com/gckit-go/gckit/heap"

var textBuffer = heap.Record("Buffer", heap.Slots("bytes", "length", "goal"))

const (
	bufferBytes = iota
	bufferLength
	bufferGoal

	bufferCount = 256
)

// buffers grows many byte buffers by doubling, to sizes from 4 KiB to 4 MiB,
// and starts each again when it is done. Large objects of every size come and
// go, which is what fragments a heap that does not move them.
func buffers(m *heap.Mutator, shrink int) uint64 {
	r, h := seed, basis
	open := m.Keep(m.NewArray(refArray, bufferCount))
	for step := range 150_000 >> (shrink / 2) {
		i := r.below(bufferCount)
		if m.Load(open, i).IsNil() {
			goal := (4096 + r.below(4096)) << r.below(r.below(10)+1) >> shrink
			m.Store(open, i, m.New(textBuffer, m.NewArray(byteArray, 16), heap.Int(0), heap.Int(goal)))
		}
		b := m.Load(open, i)
		length, goal := m.Load(b, bufferLength).Int(), m.Load(b, bufferGoal).Int()
		longer := length + 1 + r.below(goal/8+1)
		if capacity := m.Len(m.Load(b, bufferBytes)); longer > capacity {
			grown := m.NewArray(byteArray, max(longer, 2*capacity))
			b = m.Load(open, i)
			m.Copy(grown, 0, m.Load(b, bufferBytes), 0, length)
			m.Store(b, bufferBytes, grown)
		}
		bytes := m.Load(b, bufferBytes)
		m.SetByte(bytes, longer-1, byte(step))
		m.Store(b, bufferLength, heap.Int(longer))
		h.mix(uint64(m.Byte(bytes, max(length-1, 0))))
		if longer >= goal {
			m.Store(open, i, heap.Nil)
		}
	}
	return uint64(h)
}
