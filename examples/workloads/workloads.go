// Package workloads holds the benchmark programs, written against the public
// API as a user would write them.
//
// The six in [Suite] are specified in ../bench/testdata/WORKLOADS.md, which
// has the same programs for Go's collector, HotSpot and Boehm's.
package workloads

import (
	"fmt"
	"strings"

	"github.com/gckit-go/gckit/heap"
)

// Workload is a deterministic program.
type Workload struct {
	Name string
	// TightMiB is a budget of about twice its peak live data, at full size.
	TightMiB int
	// Run runs it and returns a checksum of what it saw. Shrink is 0 for the
	// full size, and each step up to 8 halves the data and the work.
	Run func(m *heap.Mutator, shrink int) uint64
}

// Suite returns the six workloads that are compared with other systems.
func Suite() []Workload {
	return []Workload{
		{"bintrees", 128, bintrees},
		{"gcbench", 136, gcbench},
		{"splay", 112, splay},
		{"lru", 128, lru},
		{"graph", 152, graph},
		{"weakcache", 132, weakcache},
	}
}

// All returns the suite; weakrefs, which is weakcache with reference objects;
// and three of other shapes, which guard against tuning to the suite.
func All() []Workload {
	return append(Suite(),
		Workload{"weakrefs", 132, weakrefs},
		Workload{"trie", 48, trie},
		Workload{"lists", 96, lists},
		Workload{"buffers", 72, buffers},
	)
}

// Find returns the workload with the given name.
func Find(name string) (Workload, error) {
	var names []string
	for _, w := range All() {
		if w.Name == name {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return Workload{}, fmt.Errorf("no workload is called %q; choose from %s", name, strings.Join(names, ", "))
}

var (
	refArray  = heap.Array("Object[]")
	byteArray = heap.ByteArray("byte[]")
)

// random is splitmix64.
type random uint64

const seed random = 42

func (r *random) next() uint64 {
	*r += 0x9E3779B97F4A7C15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// below returns a number from 0 to n-1.
func (r *random) below(n int) int { return int((r.next() >> 32) * uint64(n) >> 32) }

type checksum uint64

const basis checksum = 0xCBF29CE484222325

func (h *checksum) mix(v uint64) {
	x := (uint64(*h) ^ v) * 0x9E3779B97F4A7C15
	*h = checksum(x ^ x>>32)
}

// The slots that tree nodes start with.
const (
	left = iota
	right
)
