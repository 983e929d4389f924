package vm

import (
	"sync/atomic"

	"github.com/gckit-go/gckit/alloc"
)

// Stamps are unique in the process. Each thread counts through a block of its
// own, and a busy one takes ever larger blocks, so neither many heaps nor fast
// allocation can use up 63 bits.
const (
	// stampReserve is more than fast paths can use between two slow ones.
	stampReserve    = 2 * alloc.Lanes * uint64(maxChunk)
	firstStampBlock = 1 << 17
	lastStampBlock  = 1 << 32

	// keptStamp is set in the stamps of kept references and frames.
	keptStamp = 1 << 63
	// KeptStampBlock is the size, and the alignment, of a block of kept stamps.
	KeptStampBlock = 1 << 16
)

var plainStamps, keptStamps atomic.Uint64

// advanceStamp makes all the mutator's plain references stale.
func (m *Mutator) advanceStamp() {
	t := m.thread
	if m.Stamp++; m.Stamp >= t.renewStampAt {
		t.stampBlock = min(max(2*t.stampBlock, firstStampBlock), lastStampBlock)
		end := plainStamps.Add(t.stampBlock)
		m.Stamp, t.renewStampAt = end-t.stampBlock+1, end-stampReserve
	}
}

func (m *Mutator) renewKeptStamp() {
	if m.NextKept%KeptStampBlock == 0 {
		m.NextKept = keptStamp | (keptStamps.Add(KeptStampBlock) - KeptStampBlock + 1)
	}
}
