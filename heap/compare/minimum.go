package compare

import (
	"errors"
	"math"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/heap"
)

const (
	smallestHeap = 64 * heap.KiB
	largestHeap  = 16 * heap.GiB
	heapGrain    = int64(alloc.Page) * alloc.WordBytes
	maxMultiple  = 1000
	// precision is the share of the minimum heap, as a divisor, to within
	// which it is found.
	precision = 50
)

// roundHeap returns the first size from bytes on that a heap can have.
func roundHeap(bytes float64) int64 {
	return int64(min(math.Ceil(bytes/float64(heapGrain))*float64(heapGrain), largestHeap))
}

// outgrewHeap reports whether a larger heap might cure err. The limits on
// stacks and roots follow the heap's size, but only running out of memory counts.
func outgrewHeap(err error) bool {
	var oom *heap.OutOfMemoryError
	return errors.As(err, &oom) && oom.Area != heap.AreaArraySize || errors.Is(err, errTooSmall)
}

// minimumHeap returns the smallest heap in which c finishes the workload. It
// doubles the guess until that is enough, and then bisects.
func (b *bench) minimumHeap(c Collector, guess int64) (int64, error) {
	fails, fits := smallestHeap-heapGrain, int64(0)
	for size := guess; fits == 0 || fits-fails > max(fits/precision, heapGrain); {
		switch _, err := b.try(c, size, false); {
		case err == nil:
			fits = size
		case outgrewHeap(err) && size < largestHeap:
			fails = size
		default:
			return 0, err
		}
		if size = roundHeap(float64(fails+fits) / 2); fits == 0 {
			size = roundHeap(2 * float64(fails))
		}
	}
	return fits, nil
}
