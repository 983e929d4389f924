// Package report draws the results of a comparison as one HTML page, which
// needs no other file, script or network.
//
// Each workload has a figure of time and GC time against heap size, pause
// distributions and utilisation curves, a figure of occupancy over time, and
// its tables. The figures are SVG, in colours and markers that stay distinct
// for colour-blind readers.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"runtime"
	"slices"

	"github.com/gckit-go/gckit/heap/compare"
)

//go:embed page.html
var pageText string

type page struct {
	Machine  string
	Runs     int
	Sections []section
}

// section is one workload.
type section struct {
	Workload string
	Swept    bool
	// Detail is the heap size that the pauses and the occupancy are drawn at.
	Detail              compare.Table
	Others              []compare.Table
	Overview, Occupancy template.HTML
}

// WriteHTML writes the page for results, in the order that [compare.Plan.Run]
// gives them. It describes this machine as the one that they came from.
func WriteHTML(w io.Writer, results []compare.Result) error {
	p := page{Machine: fmt.Sprintf("%s, %s/%s, %d CPUs", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))}
	var workloads, collectors []string
	for _, r := range results {
		if !slices.Contains(workloads, r.Workload) {
			workloads = append(workloads, r.Workload)
		}
		if !slices.Contains(collectors, r.Collector) {
			collectors = append(collectors, r.Collector)
		}
		p.Runs = max(p.Runs, len(r.Runs))
	}
	for _, name := range workloads {
		own := slices.DeleteFunc(slices.Clone(results), func(r compare.Result) bool { return r.Workload != name })
		s, err := newSection(own, collectors)
		if err != nil {
			return fmt.Errorf("drawing %s: %w", name, err)
		}
		p.Sections = append(p.Sections, s)
	}
	t, err := template.New("page").Funcs(template.FuncMap{"next": func(i int) int { return i + 1 }}).Parse(pageText)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func newSection(results []compare.Result, collectors palette) (s section, err error) {
	tables := compare.Tables(results)
	detail := typical(tables)
	s = section{Workload: results[0].Workload, Swept: len(tables) > 1, Detail: tables[detail]}
	s.Others = slices.Concat(tables[:detail], tables[detail+1:])
	if finished(s.Detail.Results) == nil {
		return s, nil
	}
	if s.Overview, err = collectors.overview(finished(results), finished(s.Detail.Results), s.Swept); err != nil {
		return s, err
	}
	s.Occupancy, err = collectors.occupancy(finished(s.Detail.Results))
	return s, err
}

// typical returns the middle one of the heap sizes at which the most collectors finish.
func typical(tables []compare.Table) int {
	var best []int
	most := 0
	for i, t := range tables {
		if n := len(finished(t.Results)); n > most {
			best, most = []int{i}, n
		} else if n == most {
			best = append(best, i)
		}
	}
	return best[(len(best)-1)/2]
}

func finished(results []compare.Result) (ran []compare.Result) {
	for _, r := range results {
		if len(r.Runs) > 0 {
			ran = append(ran, r)
		}
	}
	return ran
}
