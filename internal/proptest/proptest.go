// Package proptest runs the project's property tests the same way every time.
package proptest

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceFunc(func() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	_ = flag.Set("rapid.nofailfile", "true")
})

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed()
	rapid.Check(t, property)
}
