// Package machine finds out how much memory the process may use.
package machine

import "math/bits"

// DefaultHeapSize returns the budget of a heap that is given none: a quarter
// of what the process may use.
func DefaultHeapSize() int64 {
	if bits.UintSize == 32 || RaceDetector {
		// Address space is scarce, or the heap is a Go slice.
		return min(usableMemory()/4, 256<<20)
	}
	return usableMemory() / 4
}
