package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gckit-go/gckit/internal/describe"
)

const (
	// suspectShare is the part of the live bytes, as a divisor, that makes a suspect.
	suspectShare = 10
	// chainLength is how often a type recurs on the way down in a linked structure.
	chainLength = 8
)

// Suspect is something that retains at least a tenth of a heap's live bytes.
type Suspect struct {
	// Object is where the memory accumulates: the array that holds the entries,
	// or the head of the list. For a group it is the greatest member.
	Object Object
	// Count is 1, or the size of a group of objects that are small on their own
	// and are held by the same named root, or are of the same type.
	Count int
	// Retained is in bytes, and Share is its part of the live bytes, up to 1.
	Retained int64
	Share    float64
	// Contents is what is retained.
	Contents Histogram
}

// String says what the suspect retains and what holds it.
func (s Suspect) String() string {
	var out strings.Builder
	if s.Count == 1 {
		fmt.Fprintf(&out, "%v retains", s.Object)
	} else {
		fmt.Fprintf(&out, "%d objects such as %v retain", s.Count, s.Object)
	}
	fmt.Fprintf(&out, " %d bytes, %.0f%% of the live heap:\n", s.Retained, 100*s.Share)
	for _, c := range s.Contents[:min(len(s.Contents), 3)] {
		fmt.Fprintf(&out, "  %d bytes in %d %s\n", c.Bytes, c.Instances, describe.Text(c.Type))
	}
	fmt.Fprintf(&out, "held by %v", s.Object.Path())
	return out.String()
}

// Suspects returns the likeliest leaks, the greatest first. Size alone is no
// proof: what grows from one snapshot to the next is.
func (s *Snapshot) Suspects() []Suspect {
	type group struct {
		Root
		typeName string
	}
	go s.paths() // every suspect needs one, and they can be found meanwhile
	d := s.dominators()
	var candidates [][]index
	groups := map[group]int{}
	for _, i := range d.childrenOf(0) {
		if d.retained[i].Bytes()*suspectShare >= s.bytes {
			candidates = append(candidates, []index{s.accumulationPoint(i)})
			continue
		}
		g := group{Root: s.root(s.paths().links[i].root)}
		if g.Name == "" {
			g.typeName = Object{s, i}.Type()
		}
		place, known := groups[g]
		if !known {
			place, candidates = len(candidates), append(candidates, nil)
			groups[g] = place
		}
		candidates[place] = append(candidates[place], i)
	}
	var suspects []Suspect
	for _, members := range candidates {
		suspect := Suspect{Object: Object{s, slices.MinFunc(members, d.compare)}, Count: len(members)}
		for _, i := range members {
			suspect.Retained += d.retained[i].Bytes()
		}
		if suspect.Retained*suspectShare >= s.bytes {
			suspect.Share, suspect.Contents = float64(suspect.Retained)/float64(s.bytes), s.retainedBy(members)
			suspects = append(suspects, suspect)
		}
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.Retained, a.Retained) })
	return suspects
}

// accumulationPoint goes down from top while one object retains nearly as much.
func (s *Snapshot) accumulationPoint(top index) index {
	d := s.dominators()
	enough := max(d.retained[top].Bytes()*4/5, (s.bytes+suspectShare-1)/suspectShare)
	seen := map[uint32][]index{}
	for i := top; ; {
		class := s.nodes[i].class
		if seen[class] = append(seen[class], i); len(seen[class]) == chainLength {
			return seen[class][0]
		}
		children := d.childrenOf(i)
		next := slices.IndexFunc(children, func(child index) bool { return d.retained[child].Bytes() >= enough })
		if next < 0 {
			return i
		}
		i = children[next]
	}
}

// retainedBy counts the subtrees of members, which it uses up. It counts in
// order of address, which suits the cache.
func (s *Snapshot) retainedBy(members []index) Histogram {
	d, retained := s.dominators(), make([]bool, s.Len()+1)
	for len(members) > 0 {
		i := members[len(members)-1]
		retained[i], members = true, append(members[:len(members)-1], d.childrenOf(i)...)
	}
	var counts tally
	for o := range s.Objects() {
		if retained[o.index] {
			counts.add(o.class().Type, o.Size())
		}
	}
	return counts.histogram()
}
