package hprof

import (
	"io"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/walk"
)

// WriteLimited is Write with another bound on arrays, and no file in between.
func WriteLimited(w io.Writer, h *heap.Heap, arrayLimit int) error {
	return walk.Do(h, func(v *walk.View) error { return dump(w, v, arrayLimit) })
}
