package replay_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/examples/workloads"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/replay"
	"github.com/gckit-go/gckit/roots"
)

// eachWorkload runs a benchmark at two sizes, 8 times apart, in a roomy heap.
func eachWorkload(b *testing.B, bench func(b *testing.B, work func(*heap.Mutator), fresh func() *heap.Heap)) {
	for _, w := range workloads.Suite() {
		for _, shrink := range []int{6, 3} {
			size := int64(w.TightMiB) * heap.MiB * 2 >> shrink
			b.Run(fmt.Sprintf("%s/shrink=%d", w.Name, shrink), func(b *testing.B) {
				bench(b, func(m *heap.Mutator) { w.Run(m, shrink) }, func() *heap.Heap {
					return newHeap(b, immix.New(), heap.MinSize(size), heap.MaxSize(size))
				})
			})
		}
	}
}

func BenchmarkPlay(b *testing.B) {
	eachWorkload(b, func(b *testing.B, work func(*heap.Mutator), fresh func() *heap.Heap) {
		_, file := recordRun(b, work)
		var events int64
		for b.Loop() {
			h := fresh()
			run(b, h, func(m *heap.Mutator) { events = must(replay.Play(m, bytes.NewReader(file))).Events })
			h.Close()
		}
		b.ReportMetric(float64(events)*float64(b.N)/b.Elapsed().Seconds()/1e6, "Mevents/s")
		b.ReportMetric(float64(len(file))/float64(events), "B/event")
	})
}

func BenchmarkRecord(b *testing.B) {
	eachWorkload(b, func(b *testing.B, work func(*heap.Mutator), fresh func() *heap.Heap) {
		for _, on := range []bool{false, true} {
			b.Run(fmt.Sprint("on=", on), func(b *testing.B) {
				for b.Loop() {
					h, stop := fresh(), func() error { return nil }
					if on {
						stop = must(replay.Record(h, io.Discard)).Stop
					}
					run(b, h, work)
					check(b, stop())
					h.Close()
				}
			})
		}
	})
}

// An allocation should cost the same however many roots lie idle.
func BenchmarkRecordBesideIdleRoots(b *testing.B) {
	for _, n := range []int{0, 200, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			h := newHeap(b, immix.New())
			recorder := must(replay.Record(h, io.Discard))
			run(b, h, func(m *heap.Mutator) {
				m.Push(heap.Nil)
				for range n {
					m.Push(m.New(pair))
					roots.NewHandle(m, m.New(pair))
				}
				for b.Loop() {
					m.Replace(0, m.New(pair))
				}
			})
			check(b, recorder.Stop())
		})
	}
}

// The trace moves the members of a doubly linked ring to its front, and
// replaces some, which is hard on the model that finds when objects die.
func BenchmarkConvert(b *testing.B) {
	for _, members := range []int{1000, 10_000} {
		var text bytes.Buffer
		const next, prev = 0, 1
		links := map[int]*[2]int{1: {1, 1}}
		link := func(from, slot, to int) {
			links[from][slot] = to
			fmt.Fprintf(&text, "w T1 P%d #%d O%d\n", from, slot, to)
		}
		fmt.Fprint(&text, "a T1 O1 S32 N2\n+ T1 O1\n")
		var ring []int
		for step := range 10 * members {
			o, i := step+2, step*7919%members
			if step >= members {
				old := ring[i]
				fmt.Fprintf(&text, "+ T1 O%d\n", old)
				link(links[old][prev], next, links[old][next])
				link(links[old][next], prev, links[old][prev])
				if step%3 != 0 {
					o = old
				} else {
					fmt.Fprintf(&text, "- T1 O%d\n", old)
				}
				ring[i] = o
			} else {
				ring = append(ring, o)
			}
			if links[o] == nil {
				links[o] = new([2]int)
				fmt.Fprintf(&text, "a T1 O%d S32 N2\n+ T1 O%[1]d\n", o)
			}
			link(o, next, links[1][next])
			link(o, prev, 1)
			link(links[1][next], prev, o)
			link(1, next, o)
			fmt.Fprintf(&text, "- T1 O%d\n", o)
		}
		b.Run(fmt.Sprint(members), func(b *testing.B) {
			for b.Loop() {
				check(b, replay.Convert(io.Discard, bytes.NewReader(text.Bytes())))
			}
			b.ReportMetric(float64(bytes.Count(text.Bytes(), []byte("\n"))*b.N)/b.Elapsed().Seconds()/1e6, "Mlines/s")
		})
	}
}

// Splicing a node in after each of a long list's must not walk the rest of it.
func BenchmarkConvertSplices(b *testing.B) {
	for _, n := range []int{3000, 30_000} {
		var text bytes.Buffer
		fmt.Fprint(&text, "a T1 O1 S32 N1\n+ T1 O1\n")
		for o := 2; o <= n; o++ {
			fmt.Fprintf(&text, "a T1 O%d S32 N1\nw T1 P%d #0 O%[1]d\n", o, o-1)
		}
		for o := 1; o < n; o++ {
			fmt.Fprintf(&text, "+ T1 O%d\na T1 O%d S32 N1\nw T1 P%[2]d #0 O%d\nw T1 P%[1]d #0 O%[2]d\n- T1 O%[1]d\n", o, n+o, o+1)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				check(b, replay.Convert(io.Discard, bytes.NewReader(text.Bytes())))
			}
		})
	}
}
