package main

import (
	"io"
	"strings"
	"testing"

	"github.com/gckit-go/gckit/examples/collectors"
)

func output(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), args, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTableHasEveryCollector(t *testing.T) {
	table := output(t, "-shrink", "8", "-workload", "bintrees,lru")
	for _, c := range collectors.All() {
		if n := strings.Count(table, "\n"+c.Name+" "); n != 2 {
			t.Errorf("%s has %d rows, want 2:\n%s", c.Name, n, table)
		}
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-collectors nope":     "choose from",
		"-workload nope":       "choose from",
		"-json -csv":           "only one",
		"-multiples two":       "not a number",
		"-multiples 2 -heap 8": "one or the other",
		"-shrink 9":            "from 0 to 8",
		"-heap 99999":          "up to 16384",
		"stray":                "not a flag",
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
