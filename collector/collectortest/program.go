package collectortest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// program is a test as data, so that it can be sent to a child process, shrunk
// and printed.
type program struct {
	KiB               int
	Grows             bool // the heap starts small
	Workers, Mutators int
	CollectEvery      int
	Poison            bool
	Steps             []step
}

// step is one operation, with registers A, B and C and numbers N and M.
type step struct{ Op, Mutator, A, B, C, N, M int }

func (p program) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "heap: MaxSize(%d KiB), Workers(%d)", p.KiB, p.Workers)
	if p.Grows {
		b.WriteString(", a small MinSize")
	}
	if p.CollectEvery > 0 {
		fmt.Fprintf(&b, ", CollectEvery(%d)", p.CollectEvery)
	}
	if p.Poison {
		b.WriteString(", Poison()")
	}
	fmt.Fprintf(&b, "\nroots: r0 to r%d are on stacks and the rest in handles; indexes wrap around\n", stackRegisters-1)
	for i, s := range p.Steps {
		fmt.Fprintf(&b, "%4d. ", i+1)
		if p.Mutators > 1 {
			fmt.Fprintf(&b, "mutator %d: ", s.Mutator%p.Mutators)
		}
		text := operations[s.Op].format
		if strings.Contains(text, "%") {
			text = fmt.Sprintf(text, s.A, s.B, s.C, s.N, s.M)
		}
		b.WriteString(text + "\n")
	}
	return b.String()
}

// family is a sort of random program.
type family struct {
	name  string
	count int // in a default run
	draw  func(dice) program
}

var families = []family{
	// Few objects and many steps: barriers, references and ages.
	{"small", 240, func(d dice) program {
		p := drawSetup(d, 64, 64, 128, 256)
		p.Steps = drawSteps(d, 250)
		return p
	}},
	// A heap that is partly full, so that concurrent cycles start and memory runs out.
	{"crowded", 60, func(d dice) program {
		p := drawSetup(d, 128, 256, 1024)
		p.Steps = append([]step{{Op: opBallast, N: 20 + d.IntN(45)}}, drawSteps(d, 250)...)
		return p
	}},
	// Enough objects for a trace to start its helpers.
	{"parallel", 4, func(d dice) program {
		p := drawSetup(d, 4096)
		p.Workers, p.CollectEvery = 2+d.IntN(3), 0
		for range 3 {
			p.Steps = append(append(p.Steps, step{Op: opGraph, A: d.IntN(generalRegisters), N: 12_000}), drawSteps(d, 20)...)
		}
		return p
	}},
	// A heap that grows large enough for huge pages, and shrinks again.
	{"large", 1, func(d dice) program {
		p := drawSetup(d, 20<<10)
		p.Grows, p.CollectEvery = true, 0
		p.Steps = append([]step{{Op: opBallast, N: 25}}, drawSteps(d, 30)...)
		return p
	}},
}

// program returns the family's program for a seed.
func (f family) program(seed int) program {
	return rapid.Custom(func(t *rapid.T) program {
		return f.draw(dice{rand.New(rand.NewPCG(uint64(seed), rapid.Uint64().Draw(t, "stream"))), t})
	}).Example(seed)
}

// dice has two sources: an even one for choices, and rapid's, which favours
// the values at which bugs gather, for sizes and indexes.
type dice struct {
	*rand.Rand
	t *rapid.T
}

func drawSetup(d dice, sizes ...int) program {
	return program{
		KiB: sizes[d.IntN(len(sizes))], Grows: d.IntN(3) == 0,
		Workers: max(1, d.IntN(4)), Mutators: max(1, d.IntN(4)),
		CollectEvery: max(0, d.IntN(200)-190) * 7, Poison: d.IntN(4) > 0,
	}
}

// drawSteps leaves a third of the operations out of each program and stresses
// others, as in Groce's swarm testing. With all of them in play, one such as a
// full collection would keep undoing what a bug needs.
func drawSteps(d dice, n int) []step {
	var deck []int
	for op, o := range operations {
		deck = append(deck, slices.Repeat([]int{op}, o.weight*[...]int{0, 0, 1, 1, 1, 3}[d.IntN(6)])...)
	}
	used := 3 + d.IntN(generalRegisters-2)
	first := d.IntN(generalRegisters - used + 1)
	steps := make([]step, n)
	var holds [generalRegisters]sort // as far as can be told without running them
	for i := range steps {
		s := step{Op: deck[d.IntN(len(deck))], Mutator: d.IntN(3)}
		s.A, s.B, s.C = first+d.IntN(used), first+d.IntN(used), first+d.IntN(used)
		o := operations[s.Op]
		for tries := 0; o.needs > anything && holds[s.A] != o.needs && tries < used; tries++ {
			s.A = first + d.IntN(used)
		}
		holds[s.A] = cmp.Or(o.makes, holds[s.A])
		if most := o.most; most > 0 {
			// Half of the sizes and indexes are small, or at the end of their range.
			s.N, s.M = rapid.IntRange(0, most).Draw(d.t, "n"), rapid.IntRange(0, most).Draw(d.t, "m")
			if d.IntN(2) == 0 {
				s.N = d.IntN(most + 1)
			}
		}
		steps[i] = s
	}
	return steps
}
