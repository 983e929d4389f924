package vm

import "github.com/gckit-go/gckit/alloc"

// hashEntryBytes is an entry and its share of the index.
const hashEntryBytes = 24

// Hash returns the identity hash of the object at a, giving it one if it has none.
func (h *Heap) Hash(a alloc.Address) uint32 {
	h.hashes.Lock()
	defer h.hashes.Unlock()
	if hash := h.hashes.Find(a); hash != nil {
		return *hash
	}
	h.WeakBytes.Charge(hashEntryBytes)
	h.lastHash++
	hash := Scramble(h.lastHash)
	h.hashes.Add(a, hash)
	return hash
}

// Scramble mixes the bits of x. Different inputs give different results.
func Scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85EBCA6B
	x = (x ^ x>>13) * 0xC2B2AE35
	return x ^ x>>16
}
