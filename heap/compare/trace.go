package compare

import (
	"os"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/replay"
)

// Trace returns a workload that plays a file with [replay.Play]. Give a text
// trace to [replay.Convert] first, or the times will be mostly those of parsing.
func Trace(name, path string) Workload {
	return Workload{name, func(m *heap.Mutator) (uint64, error) {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		_, err = replay.Play(m, file)
		return 0, err
	}}
}
