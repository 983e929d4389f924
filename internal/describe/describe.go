// Package describe puts a heap into HotSpot's terms, for the tools whose output
// must read like a JVM's.
package describe

import (
	"fmt"
	"path"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/internal/vm"
)

// Text escapes what would let a name from the program break out of its line or
// command a terminal.
func Text(name string) string {
	var out strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if strconv.IsPrint(r) && r != utf8.RuneError {
			out.WriteString(name[:size])
		} else {
			quoted := strconv.Quote(name[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		name = name[size:]
	}
	return out.String()
}

// Cause returns HotSpot's name for a cause.
func Cause(c collector.Cause) string {
	if c == collector.Explicit {
		return "System.gc()"
	}
	return Text(string(c))
}

// Address writes a as a byte offset in its heap.
func Address(a alloc.Address) string { return fmt.Sprintf("0x%016x", alloc.Words(a).Bytes()) }

// Family is what HotSpot calls a collector and its generations.
type Family struct {
	Name string
	// Young and Old name the generations in a log, and the titles in a summary.
	Young, Old           string
	YoungTitle, OldTitle string
	// RegionBytes is zero except for G1.
	RegionBytes int64
}

// FamilyOf returns the family of h's collector. One that HotSpot does not have
// goes by the name of its package, and its generations by Serial's.
func FamilyOf(h *vm.Heap) Family {
	f := Family{"Serial", "DefNew", "Tenured", "def new generation", "tenured generation", 0}
	t := reflect.TypeOf(h.Collector).Elem()
	switch strings.TrimPrefix(t.PkgPath(), "github.com/gckit-go/gckit/collector/") {
	case "generational":
		if c, ok := h.Collector.(interface{ IsParallel() bool }); ok && c.IsParallel() || h.Config.Workers > 1 {
			return Family{"Parallel", "PSYoungGen", "ParOldGen", "PSYoungGen", "ParOldGen", 0}
		}
	case "cms":
		return Family{"Concurrent Mark Sweep", "ParNew", "CMS", "par new generation", "concurrent mark-sweep generation", 0}
	case "g1":
		return Family{Name: "G1", RegionBytes: h.RegionBytes()}
	default:
		f.Name = path.Base(t.PkgPath())
	}
	return f
}

// Generations is a collector's spaces, sorted as HotSpot's tools expect them. A
// collector with no Eden has only an old generation.
type Generations struct {
	Eden      collector.Space
	Survivors [2]collector.Space
	Old       collector.Space
}

// Sort sorts spaces by their names.
func Sort(spaces []collector.Space) Generations {
	var g Generations
	for _, s := range spaces {
		switch s.Name {
		case "eden":
			g.Eden = s
		case "survivor0":
			g.Survivors[0] = s
		case "survivor1", "survivor":
			g.Survivors[1] = s
		default:
			if g.Old.Name == "" {
				g.Old.Name, g.Old.Extent = s.Name, s.Extent
			}
			g.Old.Used += s.Used
			g.Old.Capacity += s.Capacity
			g.Old.Max += s.Max
		}
	}
	return g
}

// HasYoung reports whether there is a young generation.
func (g Generations) HasYoung() bool { return g.Eden.Name != "" }

// FromTo returns the survivor space that is in use, and the other.
func (g Generations) FromTo() (from, to collector.Space) {
	if from, to = g.Survivors[0], g.Survivors[1]; to.Used > from.Used || from.Name == "" {
		return to, from
	}
	return from, to
}

// Young adds up the young generation. As in HotSpot, the capacity leaves out
// the empty survivor space.
func (g Generations) Young() collector.Space {
	from, to := g.FromTo()
	to.Capacity = 0
	return collector.Total([]collector.Space{g.Eden, from, to})
}

// Whole adds up both generations.
func (g Generations) Whole() collector.Space {
	return collector.Total([]collector.Space{g.Young(), g.Old})
}

// Exactly returns bytes in the largest unit that loses nothing. The units go up
// by 1,024 from a byte.
func Exactly(bytes int64, units ...string) string {
	for len(units) > 1 && bytes > 0 && bytes%1024 == 0 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprint(bytes, units[0])
}
