package walk

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"sort"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/object"
	"github.com/gckit-go/gckit/internal/vm"
)

// Thread is a mutator of a stopped heap. It always has a name.
type Thread struct {
	vm.ThreadInfo
	// Frames has one entry for each of Calls, and then the function passed to Run.
	Frames []Frame
}

// Frame is one call on a thread's stack. A Go function has a File, and its
// Position is a line. For a named frame it is the program counter.
type Frame struct {
	Function, File string
	Position       int
	Native         bool
}

// Threads returns the mutators of h, which is stopped.
func Threads(h *vm.Heap) []Thread {
	var threads []Thread
	for i, info := range h.Threads() {
		info.Name = cmp.Or(info.Name, fmt.Sprint("mutator-", i+1))
		t := Thread{ThreadInfo: info}
		for _, call := range info.Calls {
			t.Frames = append(t.Frames, Frame{Function: call.Name, Position: call.PC, Native: call.Native})
		}
		entry := Frame{Function: "unknown"}
		if fn := runtime.FuncForPC(info.Thread.EntryCode()); fn != nil {
			entry.Function = fn.Name()
			entry.File, entry.Position = fn.FileLine(fn.Entry())
		}
		t.Frames = append(t.Frames, entry)
		threads = append(threads, t)
	}
	return threads
}

// Root is one root that holds an object.
type Root struct {
	Object alloc.Address
	Kind   vm.RootKind
	Name   string
	// Thread is the index in the view's Threads of the root's holder, or -1.
	// Frame is an index in that thread's Frames.
	Thread, Frame int
}

// Probe names the internal roots that the tools hold, which a walk leaves out.
const Probe = "inspection"

// Roots yields the roots that hold objects.
func (v *View) Roots() iter.Seq[Root] {
	return func(yield func(Root) bool) {
		threads := map[*vm.Thread]int{nil: -1}
		for i, t := range v.Threads {
			threads[t.Thread] = i
		}
		for set := range v.Heap.RootSets(collector.Everything) {
			if set.Kind == vm.RootInternal && set.Name == Probe {
				continue
			}
			root := Root{Kind: set.Kind, Name: set.Name, Thread: threads[set.Thread]}
			var calls []vm.Call
			if root.Thread >= 0 {
				calls = v.Threads[root.Thread].Calls
			}
			inUse := len(calls) > 0 && calls[0].IsOpen(set.Kept)
			visit := func(s object.Slot, within func(vm.Call) bool) bool {
				if !s.IsObject() {
					return true
				}
				root.Object = s.Address()
				root.Frame = sort.Search(len(calls), func(i int) bool { return inUse && within(calls[i]) })
				return yield(root)
			}
			for i, s := range set.Slots {
				if !visit(s, func(c vm.Call) bool { return int(c.Floor) <= i }) {
					return
				}
			}
			for i, cell := range set.Kept {
				if !visit(cell.Value, func(c vm.Call) bool { return int(c.Cell) <= i }) {
					return
				}
			}
		}
	}
}
