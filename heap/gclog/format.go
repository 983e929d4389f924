package gclog

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

type level int

const (
	trace level = iota
	debug
	info
	warning
	failure
	off
)

var levelNames = []string{"trace", "debug", "info", "warning", "error", "off"}

// Option says what a log holds.
type Option struct{ apply func(*format) error }

// Select chooses the lines, in the syntax of -Xlog: a list of tag sets, each
// with an optional * and level. The last that matches a line decides.
//
//	gc                  one line for each pause, which is the default
//	gc*                 also the start of each, the generations, and summaries
//	gc,gc+age=trace     each pause and its table of ages
func Select(selectors string) Option {
	return Option{func(f *format) error {
		f.selectors = nil
		for text := range strings.SplitSeq(strings.ToLower(selectors), ",") {
			s, err := parseSelector(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			f.selectors = append(f.selectors, s)
		}
		return nil
	}}
}

// Decorate chooses what starts each line, in the syntax of -Xlog: "none", or a
// list from time, utctime, uptime, timemillis, uptimemillis, timenanos,
// uptimenanos, hostname, pid, tid, level and tags. The default,
// "uptime,level,tags", is what log viewers need.
func Decorate(names string) Option {
	return Option{func(f *format) error {
		f.decorated = [len(decorators)]bool{}
		if strings.EqualFold(names, "none") {
			return nil
		}
		for name := range strings.SplitSeq(strings.ToLower(names), ",") {
			name = strings.TrimSpace(name)
			i := slices.IndexFunc(decorators[:], func(d decorator) bool { return name == d.name || name == d.short })
			if i < 0 {
				return badOption("%q is not a log decorator; use some such as time, uptime, level and tags, or none", name)
			}
			f.decorated[i] = true
		}
		return nil
	}}
}

type selector struct {
	tags     []string
	wildcard bool
	level    level
}

func parseSelector(text string) (selector, error) {
	s := selector{level: info}
	tags, levelName, hasLevel := strings.Cut(text, "=")
	if hasLevel {
		if s.level = level(slices.Index(levelNames, levelName)); s.level < 0 {
			return s, badOption("%q is not a log level; use one of %s", levelName, strings.Join(levelNames, ", "))
		}
	}
	if tags, s.wildcard = strings.CutSuffix(tags, "*"); tags == "all" {
		s.wildcard = true
		return s, nil
	}
	s.tags = strings.Split(tags, "+")
	for _, tag := range s.tags {
		if !slices.Contains(strings.Fields(knownTags), tag) {
			return s, badOption("%q is not a log tag; use a selector such as gc, gc* or gc+age=trace", tag)
		}
	}
	return s, nil
}

func (s selector) matches(tags []string) bool {
	missing := slices.ContainsFunc(s.tags, func(tag string) bool { return !slices.Contains(tags, tag) })
	return !missing && (s.wildcard || len(s.tags) == len(tags))
}

// line is what decorators may show.
type line struct {
	uptime time.Duration
	time   time.Time
	level  level
	tags   string
}

type decorator struct {
	name, short string
	show        func(line) string
}

const timeLayout = "2006-01-02T15:04:05.000-0700"

// decorators are in the order in which HotSpot prints them.
var decorators = [...]decorator{
	{"time", "t", func(l line) string { return l.time.Format(timeLayout) }},
	{"utctime", "utc", func(l line) string { return l.time.UTC().Format(timeLayout) }},
	{"uptime", "u", func(l line) string { return fmt.Sprintf("%.3fs", l.uptime.Seconds()) }},
	{"timemillis", "tm", func(l line) string { return fmt.Sprintf("%dms", l.time.UnixMilli()) }},
	{"uptimemillis", "um", func(l line) string { return fmt.Sprintf("%dms", l.uptime.Milliseconds()) }},
	{"timenanos", "tn", func(l line) string { return fmt.Sprintf("%dns", l.time.UnixNano()) }},
	{"uptimenanos", "un", func(l line) string { return fmt.Sprintf("%dns", l.uptime.Nanoseconds()) }},
	{"hostname", "hn", func(line) string { name, _ := os.Hostname(); return name }},
	{"pid", "p", func(line) string { return fmt.Sprint(os.Getpid()) }},
	{"tid", "ti", func(line) string { return fmt.Sprint(os.Getpid()) }}, // a goroutine has no thread of its own
	{"level", "l", func(l line) string { return levelNames[l.level] }},
	{"tags", "tg", func(l line) string { return l.tags }},
}

// format selects and decorates lines, and gathers them in text.
type format struct {
	selectors []selector
	decorated [len(decorators)]bool
	origin    time.Time

	widths     [len(decorators)]int // a column never narrows
	thresholds map[string]level     // by tag set
	text       []byte
}

func newFormat(options []Option) (*format, error) {
	f := &format{thresholds: map[string]level{}}
	for _, option := range append([]Option{Select("gc"), Decorate("uptime,level,tags")}, options...) {
		if option.apply == nil {
			return nil, badOption("a zero Option; use Select or Decorate")
		}
		if err := option.apply(f); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *format) wants(l level, tags string) bool {
	threshold, known := f.thresholds[tags]
	if !known {
		threshold = off
		for _, s := range f.selectors {
			if s.matches(strings.Split(tags, ",")) {
				threshold = s.level
			}
		}
		f.thresholds[tags] = threshold
	}
	return l >= threshold
}

func (f *format) printf(uptime time.Duration, l level, tags, message string, args ...any) {
	if !f.wants(l, tags) {
		return
	}
	start := len(f.text)
	for i, d := range &decorators {
		if f.decorated[i] {
			shown := d.show(line{uptime, f.origin.Add(uptime), l, tags})
			f.widths[i] = max(f.widths[i], len(shown))
			f.text = fmt.Appendf(f.text, "[%-*s]", f.widths[i], shown)
		}
	}
	if len(f.text) > start {
		f.text = append(f.text, ' ')
	}
	f.text = append(fmt.Appendf(f.text, message, args...), '\n')
}
