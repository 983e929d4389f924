package compare

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// field is one figure of a result, as JSON and CSV name it.
type field struct {
	name  string
	value float64
	known bool
}

func (f field) text() string { return strconv.FormatFloat(f.value, 'f', -1, 64) }

func (r Result) fields() []field {
	ran, swept, repeated := !r.OutOfMemory, r.Multiple != 0, len(r.Runs) > 1
	wall, gc, median := r.Time(), r.GCTime(), r.Median()
	concurrent := r.estimate(func(run Run) float64 { return run.ConcurrentTime.Seconds() })
	round := func(x float64) float64 { return float64(int64(x*1e9+0.5)) / 1e9 }
	return []field{
		{"heap_bytes", float64(r.HeapSize), r.HeapSize != 0},
		{"heap_multiple", r.Multiple, swept},
		{"min_heap_bytes", float64(r.MinHeap), swept},
		{"runs", float64(len(r.Runs)), ran},
		{"time_s", round(wall.Mean), ran},
		{"time_ci95_s", round(wall.Margin), repeated},
		{"gc_time_s", round(gc.Mean), ran},
		{"gc_time_ci95_s", round(gc.Margin), repeated},
		{"concurrent_time_s", round(concurrent.Mean), ran},
		{"collections", float64(len(median.Pauses)), ran},
		{"pause_p50_s", r.PausePercentile(50).Seconds(), ran},
		{"pause_p90_s", r.PausePercentile(90).Seconds(), ran},
		{"pause_p99_s", r.PausePercentile(99).Seconds(), ran},
		{"pause_max_s", r.PausePercentile(100).Seconds(), ran},
		{"mmu_1ms", round(median.Utilisation(time.Millisecond)), ran},
		{"mmu_10ms", round(median.Utilisation(10 * time.Millisecond)), ran},
		{"mmu_100ms", round(median.Utilisation(100 * time.Millisecond)), ran},
		{"peak_heap_bytes", float64(median.PeakHeap), ran},
		{"allocated_bytes", float64(median.Allocated), ran},
		{"marked_bytes", float64(median.Marked), ran},
		{"copied_bytes", float64(median.Copied), ran},
		{"barrier_hits", float64(r.BarrierHits), ran},
		{"fragmentation", round(r.Fragmentation), ran},
		{"live_objects", float64(r.LiveObjects), ran},
		{"live_bytes", float64(r.LiveBytes), ran},
	}
}

// MarshalJSON gives the result's figures as one flat object, leaving out
// those that were not measured.
func (r Result) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(struct {
		Workload    string `json:"workload"`
		Collector   string `json:"collector"`
		OutOfMemory bool   `json:"out_of_memory"`
	}{r.Workload, r.Collector, r.OutOfMemory})
	if err != nil {
		return nil, err
	}
	text = text[:len(text)-1]
	for _, f := range r.fields() {
		if f.known {
			text = fmt.Appendf(text, ",%q:%s", f.name, f.text())
		}
	}
	return append(text, '}'), nil
}

// WriteJSON writes an array with one object for each result.
func WriteJSON(w io.Writer, results []Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(append([]Result{}, results...))
}

// WriteCSV writes a heading and a row for each result, with the same figures
// as [WriteJSON].
func WriteCSV(w io.Writer, results []Result) error {
	rows := [][]string{{"workload", "collector", "out_of_memory"}}
	for _, f := range (Result{}).fields() {
		rows[0] = append(rows[0], f.name)
	}
	for _, r := range results {
		row := []string{notFormula(r.Workload), notFormula(r.Collector), strconv.FormatBool(r.OutOfMemory)}
		for _, f := range r.fields() {
			if row = append(row, ""); f.known {
				row[len(row)-1] = f.text()
			}
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// notFormula stops a spreadsheet from running a name.
func notFormula(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}

// WriteBenchmarks writes each run as a line in Go's benchmark format. To set
// the collectors side by side, give the lines to benchstat -col /collector.
func WriteBenchmarks(w io.Writer, results []Result) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
	for _, r := range results {
		name := "BenchmarkCompare/workload=" + oneWord(r.Workload)
		if r.Multiple != 0 {
			name += fmt.Sprintf("/heap=%gx", r.Multiple)
		} else if r.HeapSize != 0 {
			name += "/heap=" + strings.ReplaceAll(formatBytes(r.HeapSize), " ", "")
		}
		for _, run := range r.Runs {
			alone := Result{Runs: []Run{run}}
			fmt.Fprintf(out, "%s/collector=%s-%d 1 %d ns/op %d gc-ns/op %d p99-pause-ns %d max-pause-ns %d collections/op %d peak-heap-B %d marked-B/op %d copied-B/op\n",
				name, oneWord(r.Collector), runtime.GOMAXPROCS(0), run.Time, run.GCTime,
				alone.PausePercentile(99), alone.PausePercentile(100), len(run.Pauses), run.PeakHeap, run.Marked, run.Copied)
		}
	}
	return out.Flush()
}

// oneWord makes a name fit between the separators of a benchmark line.
func oneWord(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '/' || unicode.IsSpace(c) || !unicode.IsPrint(c) {
			return '_'
		}
		return c
	}, name)
}
