package main

import (
	"strings"
	"testing"
)

func TestEachFaultIsNamedAndExplained(t *testing.T) {
	for name, want := range map[string][]string{
		"heap":      {"Java heap space", `"sessions"`},
		"metaspace": {"A JVM would say: Metaspace", `"listeners"`},
		"direct":    {"direct buffer memory", `"connections"`},
		"array":     {"Requested array size exceeds VM limit", "2147483646 elements"},
		"overhead":  {"GC overhead limit exceeded", `"sessions"`},
		"stack":     {"stack overflow", "repeat: [Parser."},
	} {
		var out strings.Builder
		if err := run(&out, []string{name}); err != nil {
			t.Fatal(err)
		}
		for _, text := range want {
			if !strings.Contains(out.String(), text) {
				t.Errorf("%q is not in:\n%s", text, &out)
			}
		}
	}
}

func TestUnknownFault(t *testing.T) {
	if err := run(new(strings.Builder), []string{"disk"}); err == nil || !strings.Contains(err.Error(), "metaspace") {
		t.Errorf("got %v", err)
	}
}
