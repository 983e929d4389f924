//go:build linux && !race

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The script runs in a new process, which reports its own peak.
func TestLimitBoundsTheProcess(t *testing.T) {
	const variable = "GCKIT_TEST_SCRIPT"
	if script := os.Getenv(variable); script != "" {
		run([]string{"-max", "16m"}, strings.NewReader(script), io.Discard, os.Stdout)
		status, _ := os.ReadFile("/proc/self/status")
		fmt.Print(string(status))
		return
	}
	for _, script := range []string{"(let f ((l '())) (f (cons 1 l)))", "(let f () (cons 1 (f)))"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+script)
		output, _ := child.Output()
		message, peak, _ := strings.Cut(string(output), "VmHWM:")
		var kib int
		if _, err := fmt.Sscan(peak, &kib); err != nil || kib >= 48<<10 || !strings.Contains(message, "out of memory") {
			t.Errorf("%s: peak of %d KiB, %v\n%s", script, kib, err, message)
		}
	}
}
