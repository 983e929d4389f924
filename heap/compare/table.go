package compare

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Table is the results of one workload at one heap size, put into words.
type Table struct {
	// Title names the workload and the heap size.
	Title string
	// Results are the table's own, one for each collector.
	Results []Result
	// Headings name the columns, and Rows has a row for each result.
	Headings []string
	Rows     [][]string
}

// Tables groups results that follow each other and have the same workload and heap.
func Tables(results []Result) []Table {
	var tables []Table
	for len(results) > 0 {
		first, n := results[0], 1
		for n < len(results) && results[n].Workload == first.Workload &&
			results[n].HeapSize == first.HeapSize && results[n].Multiple == first.Multiple {
			n++
		}
		t := Table{Title: first.title(), Results: results[:n:n]}
		t.Headings = []string{"collector", "time", "GC time", "GCs", "p50", "p99", "max", "MMU 10ms", "peak heap", "marked", "copied", "barrier", "frag."}
		if first.Multiple != 0 {
			t.Headings = append(t.Headings, "min heap")
		}
		for _, r := range t.Results {
			t.Rows = append(t.Rows, r.row()[:len(t.Headings)])
		}
		tables, results = append(tables, t), results[n:]
	}
	return tables
}

func (r Result) title() string {
	switch {
	case r.Multiple != 0:
		return fmt.Sprintf("%s, in %s (%g× the smallest minimum heap)", r.Workload, formatBytes(r.HeapSize), r.Multiple)
	case r.HeapSize != 0:
		return fmt.Sprintf("%s, in %s", r.Workload, formatBytes(r.HeapSize))
	}
	return r.Workload + ", in a heap that grows"
}

func (r Result) row() []string {
	if r.OutOfMemory {
		return []string{r.Collector, "out of memory", "", "", "", "", "", "", "", "", "", "", "", formatBytes(r.MinHeap)}
	}
	median := r.Median()
	pause := func(percent float64) string { return formatSeconds(r.PausePercentile(percent).Seconds()) }
	return []string{
		r.Collector, formatEstimate(r.Time()), formatEstimate(r.GCTime()), strconv.Itoa(len(median.Pauses)),
		pause(50), pause(99), pause(100), formatShare(median.Utilisation(10 * time.Millisecond)),
		formatBytes(median.PeakHeap), formatBytes(median.Marked), formatBytes(median.Copied),
		strconv.FormatInt(r.BarrierHits, 10), formatShare(r.Fragmentation), formatBytes(r.MinHeap),
	}
}

// WriteTable writes the results for a terminal.
func WriteTable(w io.Writer, results []Result) error {
	out := bufio.NewWriter(w)
	for _, t := range Tables(results) {
		fmt.Fprintln(out, printable(t.Title))
		rows := append([][]string{t.Headings}, t.Rows...)
		widths := make([]int, len(t.Headings))
		for _, row := range rows {
			for i, cell := range row {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
		for _, row := range rows {
			line := fmt.Sprintf("%-*s", widths[0], printable(row[0]))
			for i, cell := range row[1:] {
				line += fmt.Sprintf("  %*s", widths[i+1], cell)
			}
			fmt.Fprintln(out, strings.TrimRight(line, " "))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, "GC time, p50, p99 and max are pauses. MMU 10ms is the least that the program ran in any 10 ms.")
	return out.Flush()
}

// printable keeps a name from sending control codes to the terminal.
func printable(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return unicode.ReplacementChar
		}
		return c
	}, name)
}

func formatShare(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func formatEstimate(e Estimate) string {
	if e.Margin == 0 {
		return formatSeconds(e.Mean)
	}
	return formatSeconds(e.Mean) + " ±" + formatShare(e.Margin/e.Mean)
}

func formatSeconds(s float64) string { return scaled(s*1e6, 1000, "µs", "ms", "s") }

func formatBytes(n int64) string { return scaled(float64(n)/1024, 1024, "KiB", "MiB", "GiB", "TiB") }

// scaled writes x, which is in the first unit, with three figures.
func scaled(x, step float64, units ...string) string {
	if x == 0 {
		return "0"
	}
	for ; x >= 999.5 && len(units) > 1; units = units[1:] {
		x /= step
	}
	decimals := 0
	if x < 9.995 {
		decimals = 2
	} else if x < 99.95 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, x, units[0])
}
