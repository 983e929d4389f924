package workloads

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/heap"
)

// plain holds the workloads that have no peers, written for Go's own heap.
var plain = map[string]func(shrink int) uint64{"trie": plainTrie, "lists": plainLists, "buffers": plainBuffers}

type plainTrieNode[T any] [trieWidth]*T

func (n *plainTrieNode[T]) get(key, level int) *T {
	if n == nil {
		return nil
	}
	return n[key>>(level*trieBits)%trieWidth]
}

func (n *plainTrieNode[T]) with(key, level int, child *T) *plainTrieNode[T] {
	changed := new(plainTrieNode[T])
	if n != nil {
		*changed = *n
	}
	changed[key>>(level*trieBits)%trieWidth] = child
	return changed
}

func plainTrie(shrink int) uint64 {
	r, h := seed, basis
	keys := 1 << (trieBits * trieLevels) >> shrink
	var versions [trieVersions]*plainTrieNode[plainTrieNode[plainTrieNode[plainTrieNode[plainTrieNode[float64]]]]]
	for step := range 4_000_000 >> shrink {
		key, n4 := r.below(keys), versions[step%trieVersions]
		n3 := n4.get(key, 4)
		n2 := n3.get(key, 3)
		n1 := n2.get(key, 2)
		n0 := n1.get(key, 1).with(key, 0, new(float64(step)))
		versions[(step+1)%trieVersions] = n4.with(key, 4, n3.with(key, 3, n2.with(key, 2, n1.with(key, 1, n0))))

		root := versions[r.below(trieVersions)]
		key = r.below(keys)
		if value := root.get(key, 4).get(key, 3).get(key, 2).get(key, 1).get(key, 0); value != nil {
			h.mix(uint64(*value))
		}
	}
	return uint64(h)
}

func plainLists(shrink int) uint64 {
	type cell struct {
		item int
		next *cell
	}
	r, h := seed, basis
	var list *cell
	for range 3_000_000 >> shrink {
		list = &cell{r.below(1 << 30), list}
	}
	var piles [4]*cell
	for shift := 0; shift < 30; shift += 2 {
		for ; list != nil; list = list.next {
			b := list.item >> shift % len(piles)
			piles[b] = &cell{list.item, piles[b]}
		}
		for b := len(piles) - 1; b >= 0; b-- {
			for ; piles[b] != nil; piles[b] = piles[b].next {
				list = &cell{piles[b].item, list}
			}
		}
	}
	for ; list != nil; list = list.next {
		h.mix(uint64(list.item))
	}
	return uint64(h)
}

func plainBuffers(shrink int) uint64 {
	type buffer struct {
		bytes        []byte
		length, goal int
	}
	r, h := seed, basis
	var open [bufferCount]*buffer
	for step := range 150_000 >> (shrink / 2) {
		i := r.below(bufferCount)
		if open[i] == nil {
			open[i] = &buffer{bytes: make([]byte, 16), goal: (4096 + r.below(4096)) << r.below(r.below(10)+1) >> shrink}
		}
		b := open[i]
		longer := b.length + 1 + r.below(b.goal/8+1)
		if longer > len(b.bytes) {
			grown := make([]byte, max(longer, 2*len(b.bytes)))
			copy(grown, b.bytes[:b.length])
			b.bytes = grown
		}
		b.bytes[longer-1] = byte(step)
		h.mix(uint64(b.bytes[max(b.length-1, 0)]))
		if b.length = longer; longer >= b.goal {
			open[i] = nil
		}
	}
	return uint64(h)
}

func onImmix(tb testing.TB, w Workload, shrink int) (sum uint64) {
	budget := int64(w.TightMiB) * heap.MiB
	h, err := heap.New(immix.New(), heap.MinSize(budget), heap.MaxSize(budget))
	if err != nil {
		tb.Fatal(err)
	}
	defer h.Close()
	if err := h.Run(func(m *heap.Mutator) error {
		sum = w.Run(m, shrink)
		return nil
	}); err != nil {
		tb.Fatal(err)
	}
	return sum
}

func TestPlainGoAgrees(t *testing.T) {
	for _, w := range All() {
		if inGo := plain[w.Name]; inGo != nil {
			if got, want := onImmix(t, w, 8), inGo(8); got != want {
				t.Errorf("%s: checksum %x, and %x in plain Go", w.Name, got, want)
			}
		}
	}
}

// BenchmarkAgainstGo gives Go's collector the same budget, as the peers get.
func BenchmarkAgainstGo(b *testing.B) {
	for _, w := range All() {
		inGo := plain[w.Name]
		if inGo == nil {
			continue
		}
		b.Run(w.Name+"/immix", func(b *testing.B) {
			for b.Loop() {
				onImmix(b, w, 0)
			}
		})
		b.Run(w.Name+"/go", func(b *testing.B) {
			defer runtime.GC()
			defer debug.SetGCPercent(debug.SetGCPercent(-1))
			defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(w.TightMiB) * heap.MiB))
			for b.Loop() {
				inGo(0)
			}
		})
	}
}
