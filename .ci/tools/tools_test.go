// Package citools checks gckit's diagnostics against the programs that read
// them. The script run installs those programs and runs these tests.
package citools

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/inspect"
	"github.com/gckit-go/gckit/heap/memprof"
	"github.com/gckit-go/gckit/internal/fixture"
	"github.com/gckit-go/gckit/roots"
)

// output runs a program, and returns all that it prints.
func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func setting(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		t.Fatalf("%s is not set; use the script run", name)
	}
	return os.Getenv(name)
}

func expect(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("nothing matches %s in\n%s", pattern, text)
		}
	}
}

func save(t *testing.T, name string, write func(*os.File) error) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	fixture.Check(t, err)
	fixture.Check(t, write(file))
	fixture.Check(t, file.Close())
	return file.Name()
}

func TestPprof(t *testing.T) {
	h := fixture.New(t, generational.New())
	fixture.Check(t, memprof.Start(h, 1))
	fixture.Run(t, h, fixture.Populate)
	path := save(t, "heap.pb.gz", func(f *os.File) error { return memprof.Write(f, h) })
	pprof := func(args ...string) string {
		return output(t, "go", append(append([]string{"tool", "pprof"}, args...), path)...)
	}
	expect(t, pprof("-top", "-unit=b"), `^Type: inuse_space`, `of 15672B total`, `^ +800B .*fixture\.List`, `^ +14816B .*fixture\.Populate`)
	expect(t, pprof("-top", "-sample_index=alloc_objects", "-tagfocus=type=Garbage"), `^ +101 .*fixture\.Populate`)
	expect(t, pprof("-list=fixture.List"), `800B +800B .*m\.New\(Link`)
}

var hostile = heap.Record(fixture.Hostile, heap.Slots(fixture.Hostile))

func TestGraphviz(t *testing.T) {
	h := fixture.New(t, generational.New())
	fixture.Run(t, h, func(m *heap.Mutator) {
		roots.NewHandle(m, m.New(hostile, fixture.List(m, 3)), roots.Named("list"))
	})
	s, err := inspect.Take(h)
	fixture.Check(t, err)
	svg := output(t, "dot", "-Tsvg", save(t, "heap.dot", func(f *os.File) error { return s.WriteDOT(f) }))
	if nodes, edges := strings.Count(svg, `class="node"`), strings.Count(svg, `class="edge"`); nodes != 5 || edges != 4 {
		t.Errorf("%d nodes and %d edges", nodes, edges)
	}
	expect(t, svg, `>&lt;img src=x .*&gt;\\N&amp;lt;\\n\[0\.1s\].*@0x`, `>value = 2<`)
}
