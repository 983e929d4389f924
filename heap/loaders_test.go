package heap_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/refs"
)

func ExampleMutator_DefineType() {
	h, _ := heap.New(generational.New())
	defer h.Close()
	err := h.Run(func(m *heap.Mutator) error {
		loader := m.NewLocal(m.NewLoader("plugin", heap.Nil))
		widget := m.DefineType(loader.Get(m), "Widget", heap.Slots("label"), heap.Statics("count"), heap.Constants(1))
		m.Store(m.TypeObject(widget), widget.StaticIndex("count"), heap.Int(1))
		instance := m.NewLocal(m.New(widget))

		loader.Set(m, heap.Nil)
		m.Collect()
		fmt.Println(h.Metaspace().Types, "loaded") // the instance holds its type
		instance.Set(m, heap.Nil)
		m.Collect()
		fmt.Println(h.Metaspace().Types, "loaded")
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 loaded
	// 0 loaded
	// <nil>
}

func TestTypeIsUnloadedWhenNothingHoldsIt(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		for name, holder := range map[string]func(*heap.Mutator, *heap.Type) heap.Ref{
			"instance":     func(m *heap.Mutator, t *heap.Type) heap.Ref { return m.New(t) },
			"clone":        func(m *heap.Mutator, t *heap.Type) heap.Ref { return m.Clone(m.New(t)) },
			"type object":  (*heap.Mutator).TypeObject,
			"loader":       (*heap.Mutator).LoaderOf,
			"child loader": func(m *heap.Mutator, t *heap.Type) heap.Ref { return m.NewLoader("child", m.LoaderOf(t)) },
			"sibling":      func(m *heap.Mutator, t *heap.Type) heap.Ref { return m.New(m.DefineType(m.LoaderOf(t), "Sibling")) },
		} {
			mutate(t, h, func(m *heap.Mutator) {
				widget := m.DefineType(m.NewLoader("app", heap.Nil), "Widget", heap.Slots("a"), heap.Statics("self", "list"), heap.Constants(2))
				held := m.NewLocal(holder(m, widget))
				self := m.New(widget) // a cycle through a static field must not count
				m.Store(m.TypeObject(widget), 0, self)
				m.SetConstant(widget, 1, countdown(m, 5))
				churn(m, 3*heap.MiB)
				m.Collect()
				list := countdown(m, 7)
				m.Store(m.TypeObject(widget), 1, list)
				churn(m, 3*heap.MiB)
				checkCountdown(t, m, m.Constant(widget, 1), 5)
				checkCountdown(t, m, m.Load(m.TypeObject(widget), 1), 7)
				if !m.Is(m.Load(m.TypeObject(widget), 0), widget) || m.TypeFor(m.TypeObject(widget)) != widget {
					t.Errorf("held by its %s, the type lost its identity", name)
				}

				held.Set(m, heap.Nil)
				m.Collect()
				if s := h.Metaspace(); s.Used != 0 || s.Types != 0 || s.Loaders != 0 || s.Unloaded != s.Defined {
					t.Errorf("after its %s was dropped: %+v", name, s)
				}
				wantError(t, try(m, func() { m.New(widget) }), heap.ErrReleased)
				if next := m.DefineType(m.NewLoader("next", heap.Nil), "Widget"); name != "sibling" && next.ID() != widget.ID() {
					t.Errorf("id %d was not reused; got %d", widget.ID(), next.ID())
				}
			})
		}
	}, heap.MaxSize(2*heap.MiB))
}

func TestLoadedTypesOfEveryShapeSurviveConstantCollection(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		mutate(t, h, func(m *heap.Mutator) {
			loader := m.NewLocal(m.NewLoader("app", heap.Nil))
			record := m.DefineType(loader.Get(m), "Record", heap.Slots("a", "b", "c"), heap.Words("x"))
			array := m.DefineType(loader.Get(m), "Array", heap.SlotTail())
			text := m.DefineType(loader.Get(m), "Text", heap.Words("hash"), heap.ByteTail())
			all := m.Keep(m.NewArray(array, 1001, m.NewArray(text, 3)))
			loader.Set(m, heap.Nil)
			m.WriteBytes(m.Load(all, 0), 0, []byte("abc"))
			m.SetWord(m.Load(all, 0), 0, 99)
			m.Store(all, 1000, m.New(record, heap.Int(1), m.Clone(m.Load(all, 0))))
			m.SetWord(m.Load(all, 1000), 0, 7)
			copied := m.Keep(m.Clone(all))
			m.Collect()

			r := m.Load(copied, 1000)
			s := m.Load(r, 1)
			if m.TypeOf(copied) != array || m.TypeOf(r) != record || m.TypeOf(s) != text || m.Is(r, array) {
				t.Errorf("the types are %v, %v and %v", m.TypeOf(copied), m.TypeOf(r), m.TypeOf(s))
			}
			got := []int{m.Len(copied), m.Len(r), m.Len(s), int(m.Word(r, 0)), int(m.Word(s, 0)), int(m.Byte(s, 2))}
			if want := []int{1001, 3, 3, 7, 99, 'c'}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			wantError(t, try(m, func() { m.Load(r, 4) }), heap.ErrOutOfRange)
		})
	}, heap.MaxSize(heap.MiB), heap.CollectEvery(1), heap.Verify())
}

func TestYoungCollectionsAndKeepTypesUnloadNothing(t *testing.T) {
	for _, keep := range []bool{false, true} {
		options, want := []heap.Option{heap.MaxSize(4 * heap.MiB)}, 0
		if keep {
			options, want = append(options, heap.KeepTypes()), 1
		}
		h := open(t, generational.New(), options...)
		mutate(t, h, func(m *heap.Mutator) {
			m.DefineType(m.NewLoader("app", heap.Nil), "Widget")
			if m.CollectYoung(); h.Metaspace().Types != 1 {
				t.Error("a young collection unloaded a type")
			}
			if m.Collect(); h.Metaspace().Types != want {
				t.Errorf("KeepTypes %v: %d types are left", keep, h.Metaspace().Types)
			}
		})
	}
}

// Types come and go while other mutators collect, and concurrent collectors mark.
func TestLoadersUnderChurn(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		for range 3 {
			spawn(h, "plugins", func(m *heap.Mutator) {
				const slots = 40
				shared, kept := m.Keep(m.NewLoader("shared", heap.Nil)), m.Keep(m.NewArray(vector, slots))
				for i := range 1000 {
					if old := m.Load(kept, i%slots); !old.IsNil() {
						was := m.TypeOf(old)
						if was.Name() != fmt.Sprint(i-slots) || m.FindType(m.LoaderOf(was), was.Name()) != was {
							t.Errorf("instance %d is a %q", i-slots, was)
						}
						checkCountdown(t, m, m.Constant(was, 0), 2)
					}
					next := m.DefineType(m.NewLoader("plugin", shared), fmt.Sprint(i), heap.Constants(1))
					m.Store(kept, i%slots, m.New(next))
					m.SetConstant(next, 0, countdown(m, 2))
					churn(m, heap.KiB)
				}
			})
		}
		wantError(t, h.Wait(), nil)
	}, heap.MaxSize(heap.MiB), heap.Verify(), heap.Poison())
}

func TestMoreTypesThanAHeaderCanNumber(t *testing.T) {
	h := open(t, generational.New(), heap.MaxSize(64*heap.MiB))
	mutate(t, h, func(m *heap.Mutator) {
		const n = 70_000
		loader, all := m.Keep(m.NewLoader("app", heap.Nil)), m.Keep(m.NewArray(vector, n))
		for i := range n {
			m.Store(all, i, m.New(m.DefineType(loader, fmt.Sprint(i))))
		}
		for i := range n {
			if name := m.TypeOf(m.Load(all, i)).Name(); name != fmt.Sprint(i) {
				t.Fatalf("instance %d is a %q", i, name)
			}
		}
	})
}

func recordCauses(h *heap.Heap) *[]collector.Cause {
	causes := new([]collector.Cause)
	h.Subscribe(func(e heap.Event) { *causes = append(*causes, e.Cause) })
	return causes
}

func TestMetaspaceThresholdCollectsAndRises(t *testing.T) {
	h := open(t, generational.New(), heap.MetaspaceThreshold(100*heap.KiB))
	causes := recordCauses(h)
	mutate(t, h, func(m *heap.Mutator) {
		for range 95 {
			m.DefineType(m.NewLoader("dropped", heap.Nil), "T", heap.Metadata(9*heap.KiB))
		}
		if s := h.Metaspace(); len(*causes) < 9 || len(*causes) > 10 || (*causes)[0] != "Metadata GC Threshold" || s.Threshold != 100*heap.KiB {
			t.Errorf("with garbage alone: %+v after %v", s, *causes)
		}
		*causes = nil
		for range 1000 {
			m.DefineType(m.Keep(m.NewLoader("kept", heap.Nil)), "T", heap.Metadata(9*heap.KiB))
		}
		if s := h.Metaspace(); len(*causes) > 12 || s.Threshold < s.Used || s.Types != 1000 {
			t.Errorf("with live types: %+v after %d collections", s, len(*causes))
		}
	})
}

func TestMetaspaceRunsOutAfterClearingSoftReferences(t *testing.T) {
	h := open(t, generational.New(), heap.MetaspaceLimit(heap.MiB))
	causes := recordCauses(h)
	mutate(t, h, func(m *heap.Mutator) {
		big := heap.Metadata(600 * heap.KiB)
		soft := m.Keep(refs.NewSoft(m, m.TypeObject(m.DefineType(m.NewLoader("cached", heap.Nil), "T", big))))
		loader := m.Keep(m.NewLoader("app", heap.Nil))
		m.DefineType(loader, "First", big)
		ladder := []collector.Cause{"Metadata GC Threshold", "Metadata GC Clear Soft References"}
		if !refs.Get(m, soft).IsNil() || !slices.Equal(*causes, ladder) {
			t.Errorf("room was made by %v", *causes)
		}
		before := h.Metaspace()
		var oom *heap.OutOfMemoryError
		if err := try(m, func() { m.DefineType(loader, "Second", big) }); !errors.As(err, &oom) ||
			oom.Area != heap.AreaMetaspace || oom.Used != before.Used || oom.Limit != heap.MiB || len(*causes) != 4 {
			t.Errorf("got %v after %v", err, *causes)
		}
		m.New(m.DefineType(loader, "Second"))
	})
}

func TestFindTypeAsksTheParentFirst(t *testing.T) {
	mutate(t, open(t, generational.New()), func(m *heap.Mutator) {
		parent := m.Keep(m.NewLoader("boot", heap.Nil))
		child := m.Keep(m.NewLoader("app", parent))
		shared, own := m.DefineType(parent, "Shared"), m.DefineType(child, "Own")
		m.DefineType(child, "Shared")
		if m.FindType(child, "Shared") != shared || m.FindType(child, "Own") != own || m.FindType(parent, "Own") != nil {
			t.Error("a type was found in the wrong loader")
		}
		if !m.Same(m.LoaderOf(own), child) || !m.LoaderOf(pair).IsNil() {
			t.Error("a type has the wrong loader")
		}
	})
}

func TestLoaderMisuse(t *testing.T) {
	var foreign *heap.Type
	mutate(t, open(t, generational.New()), func(m *heap.Mutator) { foreign = m.DefineType(m.NewLoader("", heap.Nil), "Foreign") })
	h := open(t, generational.New())
	mutate(t, h, func(m *heap.Mutator) {
		loader := m.Keep(m.NewLoader("app", heap.Nil))
		widget := m.DefineType(loader, "Widget", heap.Constants(1))
		before := h.Metaspace()
		for _, c := range []struct {
			want error
			do   func()
		}{
			{heap.ErrWrongHeap, func() { m.New(foreign) }},
			{heap.ErrBadType, func() { m.DefineType(loader, "Widget") }},
			{heap.ErrBadType, func() { m.DefineType(loader, "Twice", heap.Slots("a"), heap.Statics("a")) }},
			{heap.ErrBadType, func() { m.New(heap.Record("Static", heap.Statics("a"))) }},
			{heap.ErrBadType, func() { m.TypeObject(pair) }},
			{heap.ErrBadType, func() { m.Constant(nil, 0) }},
			{heap.ErrBadType, func() { m.Clone(loader) }},
			{heap.ErrBadType, func() { m.Clone(m.TypeObject(widget)) }},
			{heap.ErrBadSize, func() { m.DefineType(loader, "Negative", heap.Constants(-1)) }},
			{heap.ErrOutOfMemory, func() { m.DefineType(loader, "Huge", heap.Metadata(1<<63-1)) }},
			{heap.ErrOutOfRange, func() { m.SetConstant(widget, -1, heap.Nil) }},
			{heap.ErrOutOfRange, func() { m.Constant(widget, 1) }},
			{heap.ErrWrongType, func() { m.DefineType(m.New(pair), "T") }},
			{heap.ErrWrongType, func() { m.NewLoader("child", heap.Int(1)) }},
			{heap.ErrWrongType, func() { m.TypeFor(loader) }},
		} {
			wantError(t, try(m, c.do), c.want)
		}
		if after := h.Metaspace(); after != before {
			t.Errorf("failures changed metaspace from %+v to %+v", before, after)
		}
	})
}

func BenchmarkLoadedType(b *testing.B) {
	mutate(b, open(b, generational.New()), func(m *heap.Mutator) {
		loaded := m.DefineType(m.Keep(m.NewLoader("app", heap.Nil)), "Pair", heap.Slots("car", "cdr"))
		for _, t := range []*heap.Type{pair, loaded} {
			name := map[bool]string{true: "loaded", false: "static"}[t == loaded]
			b.Run("New/"+name, func(b *testing.B) {
				for range b.N {
					m.New(t, heap.Int(1), heap.Nil)
				}
			})
			b.Run("Is/"+name, func(b *testing.B) {
				r := m.New(t)
				for range b.N {
					if !m.Is(r, t) {
						b.Fatal("wrong type")
					}
				}
			})
		}
		b.Run("Define", func(b *testing.B) {
			for range b.N {
				m.DefineType(m.NewLoader("app", heap.Nil), "T", heap.Slots("a"))
			}
		})
	})
}

func TestFailedAllocationOfALoadedTypeLeavesNoOperand(t *testing.T) {
	onEveryCollector(t, func(t *testing.T, h *heap.Heap) {
		wantError(t, attempt(h, func(m *heap.Mutator) {
			array := m.DefineType(m.Keep(m.NewLoader("loader", heap.Nil)), "Array", heap.SlotTail())
			m.Push(heap.Int(7))
			defer func() {
				if top := m.Pop(); !m.Same(top, heap.Int(7)) {
					t.Errorf("the top operand is %v", top)
				}
			}()
			m.NewArray(array, heap.MiB)
		}), heap.ErrOutOfMemory)
	}, heap.MaxSize(heap.MiB))
}
