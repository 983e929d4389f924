package heap_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
	"github.com/gckit-go/gckit/collector/semispace"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/proptest"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestValuesAreOfOneSortEach(t *testing.T) {
	type sorts struct{ Nil, Int, Immediate, Object bool }
	proptest.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(heap.MinInt, heap.MaxInt).Draw(t, "n")
		tag, payload := rapid.IntRange(0, heap.MaxTag).Draw(t, "tag"), rapid.IntRange(0, heap.MaxPayload).Draw(t, "payload")
		var got []sorts
		for _, r := range []heap.Ref{heap.Nil, heap.Int(n), heap.Immediate(tag, payload)} {
			got = append(got, sorts{r.IsNil(), r.IsInt(), r.IsImmediate(tag), r.IsObject()})
		}
		if diff := cmp.Diff([]sorts{{Nil: true}, {Int: true}, {Immediate: true}}, got); diff != "" {
			t.Fatal(diff)
		}
		if r := heap.Immediate(tag, payload); heap.Int(n).Int() != n || r.Payload() != payload || r.IsImmediate(tag^1) {
			t.Fatalf("got %v and %v", heap.Int(n), r)
		}
	})
}

// Each layout has a different route to its fields, and none may overlap another.
func TestLayouts(t *testing.T) {
	names := func(prefix string, n int) (names []string) {
		for i := range n {
			names = append(names, prefix+string(rune('0'+i)))
		}
		return names
	}
	h := open(t, semispace.New())
	proptest.Check(t, func(t *rapid.T) {
		slots, words := rapid.SampledFrom([]int{0, 0, 1, 2, 5, 40}).Draw(t, "slots"), rapid.SampledFrom([]int{0, 0, 1, 2, 3, 4, 63, 64, 70}).Draw(t, "words")
		fields := []heap.Field{heap.Slots(names("s", slots)...), heap.Words(names("w", words)...)}
		tail, n := rapid.SampledFrom([]string{"none", "slots", "bytes", "words"}).Draw(t, "tail"), rapid.IntRange(0, 200).Draw(t, "n")
		var typ *heap.Type
		bytes, length := 0, n
		switch tail {
		case "none":
			typ, length = heap.Record("R", fields...), slots
		case "slots":
			typ, slots, length = heap.Record("R", append(fields, heap.SlotTail())...), slots+n, slots+n
		case "bytes":
			typ, bytes = heap.Record("R", append(fields, heap.ByteTail())...), n
		case "words":
			typ, slots, words = floats, 0, n
		}
		if err := attempt(h, func(m *heap.Mutator) {
			var r heap.Ref
			if tail == "none" {
				r = m.Keep(m.New(typ))
			} else {
				r = m.Keep(m.NewArray(typ, n))
			}
			for i := range slots {
				m.Store(r, i, m.New(pair, heap.Int(i)))
			}
			for i := range words {
				m.SetFloat(r, i, -math.Sqrt(float64(i)))
			}
			text := make([]byte, bytes)
			for i := range text {
				text[i] = ^byte(i)
				m.SetByte(r, i, text[i])
			}
			clone := m.Keep(m.Clone(r))
			m.Collect()
			for _, r := range []heap.Ref{r, clone} {
				intact := m.Len(r) == length && m.TypeOf(r) == typ && m.Is(r, typ) && !m.Is(r, pair)
				for i := range slots {
					intact = intact && m.Load(m.Load(r, i), 0).Int() == i
				}
				for i := range words {
					intact = intact && m.Float(r, i) == -math.Sqrt(float64(i))
				}
				for i := range bytes {
					intact = intact && m.Byte(r, i) == ^byte(i)
				}
				intact = intact && (tail != "bytes" || m.EqualString(r, string(text)))
				for _, past := range []func(){
					func() { m.Load(r, slots) }, func() { m.Word(r, words) }, func() { m.Byte(r, bytes) },
					func() { m.Load(r, -1) }, func() { m.Word(r, -1) }, func() { m.Byte(r, -1) },
				} {
					intact = intact && try(m, past) != nil
				}
				if !intact {
					t.Fatal("the object or its clone is damaged")
				}
			}
		}); err != nil {
			t.Fatal(err)
		}
	})
}

// Records write their own words and arrays rely on a zeroed window, and the two
// share windows.
func TestNewObjectsAreBlankInUsedMemory(t *testing.T) {
	record := heap.Record("R", heap.Slots("a", "b", "c", "d", "e", "f", "g"), heap.Words("x", "y"))
	one := heap.Int(1)
	makers := []struct {
		given, words int
		make         func(*heap.Mutator) heap.Ref
	}{
		{0, 2, func(m *heap.Mutator) heap.Ref { return m.New(record) }},
		{1, 2, func(m *heap.Mutator) heap.Ref { return m.New(record, one) }},
		{3, 2, func(m *heap.Mutator) heap.Ref { return m.New(record, one, one, one) }},
		{5, 2, func(m *heap.Mutator) heap.Ref { return m.New(record, one, one, one, one, one) }},
		{1, 0, func(m *heap.Mutator) heap.Ref { return m.NewArray(vector, 5, one) }},
		{0, 0, func(m *heap.Mutator) heap.Ref { return m.NewArray(vector, 300) }},
		{1, 0, func(m *heap.Mutator) heap.Ref { return m.Clone(m.New(pair, one)) }},
	}
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			random, survivors := rand.New(rand.NewPCG(1, 2)), m.Keep(m.NewArray(vector, 100))
			for h.Stats().Allocated < 8*heap.MiB {
				maker := makers[random.IntN(len(makers))]
				for range 1 << random.IntN(10) {
					r := maker.make(m)
					for i := range m.Len(r) {
						if got := m.Load(r, i); got.IsNil() != (i >= maker.given) {
							t.Fatalf("slot %d of a new %v, given %d, holds %v", i, m.TypeOf(r), maker.given, got)
						}
						m.Store(r, i, heap.Int(-1))
					}
					for i := range maker.words {
						if got := m.Word(r, i); got != 0 {
							t.Fatalf("word %d of a new record holds %#x", i, got)
						}
						m.SetWord(r, i, math.MaxUint64)
					}
					if random.IntN(50) == 0 {
						m.Store(survivors, random.IntN(100), r)
					}
				}
			}
		})
	}, heap.MaxSize(heap.MiB))
}

func TestCopyMatchesGo(t *testing.T) {
	h := open(t, immix.New())
	proptest.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 900).Draw(t, "size")
		n := rapid.IntRange(0, size).Draw(t, "n")
		i, j := rapid.IntRange(0, size-n).Draw(t, "i"), rapid.IntRange(0, size-n).Draw(t, "j")
		want := make([]byte, size)
		var got [3][]byte
		if err := attempt(h, func(m *heap.Mutator) {
			slots, words, bytes := m.Keep(m.NewArray(vector, size)), m.Keep(m.NewArray(floats, size)), m.Keep(m.NewArray(octets, size))
			for k := range want {
				want[k] = byte(k % 251)
				m.Store(slots, k, heap.Int(k%251))
				m.SetWord(words, k, uint64(k%251))
			}
			m.WriteBytes(bytes, 0, want)
			for _, r := range []heap.Ref{slots, words, bytes} {
				m.Copy(r, i, r, j, n)
			}
			for k := range want {
				got[0], got[1] = append(got[0], byte(m.Load(slots, k).Int())), append(got[1], byte(m.Word(words, k)))
			}
			got[2] = make([]byte, size)
			m.ReadBytes(bytes, 0, got[2])
		}); err != nil {
			t.Fatal(err)
		}
		copy(want[i:], want[j:j+n])
		for sort, got := range got {
			if !slices.Equal(got, want) {
				t.Fatalf("sort %d: %s", sort, cmp.Diff(want, got))
			}
		}
	})
}

func TestSizesAndNames(t *testing.T) {
	mutate(t, open(t, immix.New()), func(m *heap.Mutator) {
		got := []int64{m.SizeOf(m.New(pair)), m.SizeOf(m.New(point)), m.SizeOf(m.NewArray(vector, 0)), m.SizeOf(m.NewArray(octets, 9))}
		if diff := cmp.Diff([]int64{16, 32, 8, 32}, got); diff != "" {
			t.Error(diff)
		}
	})
	got := []int{pair.SlotIndex("cdr"), point.WordIndex("y"), point.SlotIndex("x")}
	if diff := cmp.Diff([]int{1, 1, -1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFramesHoldAndLetGo(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			m.Push(countdown(m, 1))
			outer := m.Enter()
			kept, local := m.Keep(countdown(m, 10)), m.NewLocal(countdown(m, 100))
			m.Enter()
			m.Push(countdown(m, 1000))
			if used := m.Collect().Used(); used != 1111*16 || m.Operands() != 1 {
				t.Errorf("%d bytes survived, and the frame has %d operands", used, m.Operands())
			}
			checkCountdown(t, m, local.Get(m), 100)
			m.Replace(0, heap.Nil)
			m.Push(m.Return(outer, kept))
			if used := m.Collect().Used(); used != 11*16 {
				t.Errorf("%d bytes survived the frames", used)
			}
			checkCountdown(t, m, m.Pop(), 10)
			checkCountdown(t, m, m.Peek(0), 1)
		})
	}, heap.MaxSize(heap.MiB))
}

func TestWeakArray(t *testing.T) {
	weak := heap.WeakArray("Weak")
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			array, kept := m.Keep(m.NewArray(weak, 3)), m.Keep(m.New(pair))
			m.Store(array, 0, kept)
			m.Store(array, 1, m.New(pair))
			m.Store(array, 2, heap.Int(7))
			m.Collect()
			if !m.Same(m.Load(array, 0), kept) || !m.Load(array, 1).IsNil() || m.Load(array, 2).Int() != 7 {
				t.Errorf("got %v, %v, %v", m.Load(array, 0), m.Load(array, 1), m.Load(array, 2))
			}
		})
	}, heap.MaxSize(heap.MiB))
}

func TestYoungCollectionClearsAnOldWeakArray(t *testing.T) {
	weak := heap.WeakArray("Weak")
	for _, length := range []int{2, 1000} { // remembered whole, and by cards
		onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
			mutate(t, h, func(m *heap.Mutator) {
				array := m.Keep(m.NewArray(weak, length))
				m.Collect()
				kept := m.Keep(m.New(pair))
				m.Store(array, 0, kept)
				m.Store(array, length-1, m.New(pair))
				for range 2 {
					if m.CollectYoung(); !m.Same(m.Load(array, 0), kept) || !m.Load(array, length-1).IsNil() {
						t.Errorf("of %d slots, the live one is %v and the dead one %v", length, m.Load(array, 0), m.Load(array, length-1))
					}
				}
			})
		}, heap.MinSize(heap.MiB), heap.MaxSize(heap.MiB))
	}
}

// Stamps come in blocks, and none may be reused when a block runs out.
func TestStampsDoNotRepeat(t *testing.T) {
	h := open(t, immix.New())
	mutate(t, h, func(m *heap.Mutator) {
		f := m.Enter()
		kept, plain := m.Keep(m.New(pair)), m.New(pair)
		m.Leave(f)
		for i := range 300_000 {
			f := m.Enter()
			m.Keep(m.New(pair))
			if i%4099 < 2 || i&0x7FFF < 2 {
				wantError(t, try(m, func() { m.Load(plain, 0) }), heap.ErrStaleRef)
				wantError(t, try(m, func() { m.Load(kept, 0) }), heap.ErrStaleRef)
			}
			m.Leave(f)
		}
	})
}

// An object of one word must not fit a mutator that has no buffer yet.
func TestSmallestObjectFirst(t *testing.T) {
	empty := heap.Record("Empty")
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			record := m.Keep(m.New(empty))
			m.Collect()
			array := m.Keep(m.NewArray(vector, 0))
			if used := m.Collect().Used(); used != 16 || !m.Is(record, empty) || !m.Is(array, vector) {
				t.Errorf("got %v and %v, in %d bytes", record, array, used)
			}
		})
	}, heap.MaxSize(heap.MiB))
}
