package gclog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/describe"
)

// The pauses of a concurrent cycle, as G1 and CMS report them.
const (
	concurrentStart collector.Kind = "Young (Concurrent Start)"
	initialMark     collector.Kind = "Initial Mark"
	remark          collector.Kind = "Remark"
	cleanup         collector.Kind = "Cleanup"
)

// cycle follows concurrent marking. HotSpot gives a whole cycle one GC id, so
// from the first cycle on, ids differ from the numbers of events.
type cycle struct {
	name  string // empty between cycles
	id    int
	start time.Duration
	shift int // from an event's number to its id
}

func (u *unified) idOf(e heap.Event) int {
	if u.cycle.name != "" && (e.Kind == remark || e.Kind == cleanup) {
		u.cycle.shift--
		return u.cycle.id
	}
	return e.Number + u.cycle.shift
}

func (u *unified) title(e heap.Event) string {
	switch {
	case e.Kind == initialMark || e.Kind == remark || e.Kind == cleanup:
		return "Pause " + string(e.Kind)
	case e.Kind == collector.YoungCollection && u.family.RegionBytes > 0:
		e.Kind += " (Normal)"
	case e.Kind != collector.FullCollection && !strings.HasPrefix(string(e.Kind), string(collector.YoungCollection)):
		e.Kind = "Young (" + e.Kind + ")" // viewers know no other partial collection
	}
	return fmt.Sprintf("Pause %s (%s)", describe.Text(string(e.Kind)), describe.Cause(e.Cause))
}

func (u *unified) beforePause(e heap.Event) {
	if e.Kind == collector.FullCollection || e.Kind == remark && u.family.RegionBytes == 0 {
		u.endCycle(e.Start)
	}
}

func (u *unified) afterPause(e heap.Event, id int) {
	end := e.Start + e.Pause
	switch e.Kind {
	case concurrentStart:
		u.cycle = cycle{"Concurrent Mark Cycle", id + 1, end, u.cycle.shift + 1}
	case initialMark:
		u.cycle = cycle{"Concurrent Mark", id, end, u.cycle.shift}
	case cleanup:
		u.endCycle(end)
		return
	default:
		return
	}
	u.printf(end, info, "gc", "GC(%d) %s", u.cycle.id, u.cycle.name)
}

func (u *unified) endCycle(now time.Duration) {
	if c := &u.cycle; c.name != "" {
		u.printf(now, info, "gc", "GC(%d) %s %s", c.id, c.name, millis(now-c.start))
		c.name = ""
	}
}

// regionLines gives G1's spaces in regions.
func regionLines(e heap.Event, regionBytes int64) (lines []string) {
	regions := func(bytes int64) int64 { return (bytes + regionBytes - 1) / regionBytes }
	for _, role := range [][2]string{{"eden", "Eden"}, {"survivor", "Survivor"}, {"old", "Old"}, {"humongous", "Humongous"}} {
		i := slices.IndexFunc(e.After, func(s collector.Space) bool { return s.Name == role[0] })
		before, after := e.Before[i], e.After[i]
		if role[0] == "humongous" { // each has whole regions to itself
			before.Used, after.Used = before.Capacity, after.Capacity
		}
		line := fmt.Sprintf("%s regions: %d->%d", role[1], regions(before.Used), regions(after.Used))
		if role[0] == "eden" || role[0] == "survivor" {
			line += fmt.Sprintf("(%d)", regions(after.Capacity))
		}
		lines = append(lines, line)
	}
	return lines
}
