package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	for name, c := range map[string]struct {
		flags, file, stdin string
		status             int
		stdout, stderr     string
	}{
		"file":       {flags: "-collector semispace -max 2M", file: `(display (+ 1 (read)))`, stdin: "2", stdout: "3"},
		"UTF-16":     {file: "\xFF\xFE(\x00e\x00x\x00i\x00t\x00 \x007\x00)\x00", status: 7},
		"error":      {file: "(display 1)\n(car 2)", status: 1, stdout: "1", stderr: "main.scm: line 2: car: 2 is not a pair"},
		"leak":       {flags: "-max 512k", file: "(let f ((l '())) (f (cons 1 l)))", status: 1, stderr: "out of memory"},
		"recursion":  {flags: "-max 512k", file: "(let f () (cons 1 (f)))", status: 1, stderr: "out of memory"},
		"deep":       {file: "(display (let f ((n 100000)) (if (= n 0) 0 (+ 1 (f (- n 1))))))", stdout: "100000"},
		"prompt":     {stdin: "(define x 2) (car x)\n(list x\n\"s\") ) x", stdout: "(2 \"s\")\n2\n", stderr: "not a pair"},
		"exit":       {stdin: "1 (exit) 2", stdout: "1\n"},
		"no file":    {flags: "absent.scm", status: 1, stderr: "absent.scm"},
		"two files":  {flags: "a b", status: 2, stderr: "one file"},
		"bad size":   {flags: "-max 17179869185g", status: 2, stderr: "such as"},
		"small size": {flags: "-max 64", status: 2, stderr: "MaxSize"},
		"collector":  {flags: "-collector other", status: 2, stderr: "immix"},
	} {
		t.Run(name, func(t *testing.T) {
			arguments := strings.Fields("-max 4m " + c.flags) // the last setting wins
			if c.file != "" {
				path := filepath.Join(t.TempDir(), "main.scm")
				if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
					t.Fatal(err)
				}
				arguments = append(arguments, path)
			}
			var stdout, stderr strings.Builder
			status := run(arguments, strings.NewReader(c.stdin), &stdout, &stderr)
			if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
				t.Errorf("got status %d, output %q and errors %q", status, &stdout, &stderr)
			}
		})
	}
}
