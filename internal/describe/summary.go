package describe

import (
	"fmt"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
)

// Summary returns the lines that jcmd's GC.heap_info prints.
func (f Family) Summary(spaces []collector.Space) []string {
	g := Sort(spaces)
	from, to := g.FromTo()
	if f == G1 {
		whole := g.Whole()
		whole.Extent = g.Old.Extent
		return []string{
			generationLine("garbage-first heap", whole),
			fmt.Sprintf("  young %dK, survivors %dK", g.Young().Used/1024, from.Used/1024),
		}
	}
	if !g.HasYoung() {
		var lines []string
		for _, s := range spaces {
			lines = append(lines, generationLine(Text(s.Name), s))
		}
		return lines
	}
	young := g.Young()
	young.Extent = alloc.Span{
		Start: min(g.Eden.Extent.Start, from.Extent.Start, to.Extent.Start),
		End:   max(g.Eden.Extent.End, from.Extent.End, to.Extent.End),
	}
	return []string{
		generationLine(f.YoungTitle, young),
		spaceLine("eden", g.Eden), spaceLine("from", from), spaceLine("to  ", to),
		generationLine(f.OldTitle, g.Old),
		spaceLine(" the", g.Old),
	}
}

func generationLine(title string, s collector.Space) string {
	return fmt.Sprintf(" %-20s total %dK, used %dK %s", title, s.Capacity/1024, s.Used/1024, bounds(s.Extent, s.Capacity, s.Extent.Size().Bytes()))
}

func spaceLine(title string, s collector.Space) string {
	return fmt.Sprintf("  %s space %dK, %3d%% used %s", title, s.Capacity/1024, 100*s.Used/max(s.Capacity, 1), bounds(s.Extent, s.Used, s.Capacity))
}

func bounds(s alloc.Span, middle, end int64) string {
	return fmt.Sprintf("[%s, %s, %s)", Address(s.Start), Address(s.Start.Add(alloc.WordsFor(middle))), Address(s.Start.Add(alloc.WordsFor(end))))
}
