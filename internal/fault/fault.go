// Package fault lets the conformance kit make the tracing engine fail, without
// a hook in the public API.
package fault

// Evacuation is implemented by a collector.Host that injects failures.
type Evacuation interface {
	// RefuseEvacuation reports whether the next request for room to copy
	// into should fail. Only traces that can recover ask.
	RefuseEvacuation() bool
}
