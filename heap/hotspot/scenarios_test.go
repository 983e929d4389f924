package hotspot_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/hotspot"
	"github.com/gckit-go/gckit/internal/access"
	"github.com/gckit-go/gckit/internal/describe"
	"github.com/gckit-go/gckit/refs"
	"github.com/gckit-go/gckit/roots"
)

var (
	scenarioFile = flag.String("scenarios", "", "a `file` of runs recorded on a real JVM, to replay in place of those in testdata")
	startUp      = flag.Int("startup", 750*heap.KiB, "`bytes` of objects that the recorded JVM made before its first step")
)

type scenario struct {
	Name  string
	Flags []string
	Steps []step
}

type step struct {
	Op, Name, To, Referent, Finalizer string
	Bytes, MS                         int
	Observed                          *observation
}

type observation struct {
	Collections                  []pause
	Eden, Survivor, Old          []string
	Ages                         map[string]int
	OOM                          string
	Cleared, Enqueued, Finalized []string
}

type pause struct {
	Kind, Cause, Outcome string
	NextThreshold        *int
}

// TestScenarios replays runs that were recorded on a real JVM, and compares
// all that was observed after each step.
func TestScenarios(t *testing.T) {
	files, ballasts := []string{locate(*scenarioFile)}, []int{*startUp}
	if *scenarioFile == "" {
		files = []string{"testdata/scenarios.json", "testdata/generated.json"}
		if !testing.Short() {
			ballasts = append(ballasts, 0) // what was recorded must not hang on the JVM's own objects
		}
	}
	for _, file := range files {
		var recorded struct{ Scenarios []scenario }
		text, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(text, &recorded)
		}
		if err != nil || len(recorded.Scenarios) == 0 {
			t.Fatalf("%s holds no scenarios: %v", file, err)
		}
		for _, s := range recorded.Scenarios {
			t.Run(s.Name, func(t *testing.T) {
				for _, ballast := range ballasts {
					replay(t, s, ballast)
				}
			})
		}
	}
}

// locate finds a relative path from this package, where go test runs it, or
// else from the module's root, where the command is usually typed.
func locate(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(path) {
		return filepath.Join("..", "..", path)
	}
	return path
}

// An object's slot 0 is its name's number, its other slots are its links, and
// bytes make up its size. As in the recordings, a small owner has its finalizer.
var (
	body  = heap.Record("Body", heap.Slots(strings.Fields("name 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15")...), heap.ByteTail())
	owner = heap.Record("Finalizable", heap.Slots("body"))
	bytes = heap.ByteArray("Bytes")
)

const (
	linkSlots = 16
	bodyBytes = 16 + 4*linkSlots // without its tail
)

// player is the state of one replay.
type player struct {
	*heap.Mutator
	names  []string
	roots  map[string]*roots.Handle
	queue  *refs.Queue
	clock  time.Time
	pauses []pause

	enqueued  map[string]bool
	finalized chan string
	log       []string // of the finalizers that have run
}

func replay(t *testing.T, s scenario, ballast int) {
	p := &player{roots: map[string]*roots.Handle{}, enqueued: map[string]bool{}, finalized: make(chan string, len(s.Steps))}
	settings, err := hotspot.Parse(s.Flags...)
	if err != nil {
		t.Fatal(err)
	}
	h, err := settings.New(heap.SoftClock(func() time.Time {
		p.clock = p.clock.Add(time.Millisecond) // nothing takes no time
		return p.clock
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	err = h.Run(func(m *heap.Mutator) error {
		p.Mutator, p.queue = m, refs.NewQueue(m)
		for range ballast / heap.KiB {
			m.Keep(m.NewArray(bytes, heap.KiB-16))
		}
		m.Collect()
		m.Keep(m.NewArray(bytes, 256)) // the recorder's string literals, which it loads as it goes
		h.Subscribe(p.record)
		for i, step := range s.Steps {
			p.pauses = nil
			err := m.Try(func() error {
				m.NewArray(bytes, 0) // the recorder's own garbage, so that an exact fit overflows here too
				return p.play(step)
			})
			if err != nil && hotspot.Message(err) == "" {
				return fmt.Errorf("step %d: %w", i, err)
			}
			got := p.observe()
			if got.OOM = hotspot.Message(err); step.Observed == nil {
				continue
			}
			if diff := gocmp.Diff(*step.Observed, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(cmp.Less[string])); diff != "" {
				return fmt.Errorf("step %d, %s %s, after %d bytes at start-up (-JVM +here):\n%s", i, step.Op, step.Name, ballast, diff)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (p *player) record(e heap.Event) {
	seen := pause{Kind: strings.ToLower(string(e.Kind)), Cause: describe.Cause(e.Cause), Outcome: string(e.Outcome)}
	if e.Tenuring != nil {
		seen.NextThreshold = &e.Tenuring.Threshold
	}
	p.pauses = append(p.pauses, seen)
}

func (p *player) play(s step) error {
	root := p.root(s.Name)
	name := heap.Int(slices.Index(p.names, s.Name))
	switch s.Op {
	case "alloc":
		r := p.Keep(p.NewArray(body, max(s.Bytes-bodyBytes, 0), name))
		if s.Finalizer == "plain" || s.Finalizer == "resurrect" {
			r = p.Keep(p.New(owner, r))
			refs.AddFinalizer(p.Mutator, r, p.finalizer(s, root))
		}
		root.Set(p.Mutator, r)
	case "drop":
		root.Set(p.Mutator, heap.Nil)
	case "link":
		from := p.body(p.get(s.Name))
		for i := 1; i < linkSlots; i++ {
			if p.Load(from, i).IsNil() {
				p.Store(from, i, p.get(s.To))
				return nil
			}
		}
		return errors.New("no free slot")
	case "unlink":
		from := p.body(p.get(s.Name))
		for i := 1; i < linkSlots; i++ {
			if to := p.Load(from, i); !to.IsNil() && p.nameOf(to) == s.To {
				p.Store(from, i, heap.Nil)
			}
		}
	case "soft":
		root.Set(p.Mutator, refs.NewSoft(p.Mutator, p.get(s.Referent), refs.WithQueue(p.queue), refs.WithPayload(name)))
	case "weak":
		root.Set(p.Mutator, refs.NewWeak(p.Mutator, p.get(s.Referent), refs.WithQueue(p.queue), refs.WithPayload(name)))
	case "phantom":
		root.Set(p.Mutator, refs.NewPhantom(p.Mutator, p.get(s.Referent), p.queue, refs.WithPayload(name)))
	case "get":
		refs.Get(p.Mutator, p.get(s.Name))
	case "sleep":
		p.clock = p.clock.Add(time.Duration(s.MS) * time.Millisecond)
	case "young":
		for len(p.pauses) == 0 {
			p.NewArray(bytes, heap.KiB)
		}
	case "full":
		p.Collect()
	default:
		return fmt.Errorf("unknown op %q", s.Op)
	}
	return nil
}

func (p *player) finalizer(s step, root *roots.Handle) func(refs.Finalized) error {
	return func(f refs.Finalized) error {
		if p.finalized <- s.Name; s.Finalizer != "resurrect" {
			return nil
		}
		return f.Run(func(m *heap.Mutator, target heap.Ref) error {
			root.Set(m, target)
			return nil
		})
	}
}

func (p *player) root(name string) *roots.Handle {
	if p.roots[name] == nil {
		p.names, p.roots[name] = append(p.names, name), roots.NewHandle(p.Mutator, heap.Nil)
	}
	return p.roots[name]
}

func (p *player) get(name string) heap.Ref { return p.root(name).Get(p.Mutator) }

func (p *player) body(r heap.Ref) heap.Ref {
	if p.Is(r, owner) {
		return p.Load(r, 0)
	}
	return r
}

// nameOf also works for a reference, whose payload is its slot 0.
func (p *player) nameOf(r heap.Ref) string { return p.names[p.Load(p.body(r), 0).Int()] }

// observe looks at the heap once finalizers and the queue have drained.
func (p *player) observe() observation {
	h := p.Heap()
	var err error
	if p.Blocking(func() { err = h.AwaitCallbacks(context.Background()) }); err != nil {
		panic(err)
	}
	for len(p.finalized) > 0 {
		p.log = append(p.log, <-p.finalized)
	}
	for r := p.queue.Poll(p.Mutator); !r.IsNil(); r = p.queue.Poll(p.Mutator) {
		p.enqueued[p.nameOf(r)] = true
	}
	o := observation{Collections: p.pauses, Ages: map[string]int{}, Enqueued: slices.Collect(maps.Keys(p.enqueued)), Finalized: p.log}
	v, spaces, visited := access.Mutator(p.Mutator), h.Stats().Spaces, map[string]bool{}
	var visit func(heap.Ref)
	visit = func(r heap.Ref) {
		if r.IsNil() || visited[p.nameOf(r)] {
			return
		}
		name, r := p.nameOf(r), p.body(r)
		visited[name] = true
		a := v.Object(access.Ref(r))
		if !p.Is(r, body) {
			// Get would count as a use of a soft reference, and hides a phantom's referent.
			referent := access.PublicRef(v.Fresh(*v.Graph.Hidden(a)))
			if visit(referent); referent.IsNil() {
				o.Cleared = append(o.Cleared, name)
			}
			return
		}
		switch spaces[slices.IndexFunc(spaces, func(s collector.Space) bool { return s.Extent.Contains(a) })].Name {
		case "eden":
			o.Eden = append(o.Eden, name)
		case "old":
			o.Old = append(o.Old, name)
		default:
			o.Survivor, o.Ages[name] = append(o.Survivor, name), v.Graph.Header(a).Age()
		}
		for i := 1; i < linkSlots; i++ {
			visit(p.Load(r, i))
		}
	}
	for _, name := range p.names {
		visit(p.get(name))
	}
	return o
}
