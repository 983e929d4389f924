package main

import (
	"fmt"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/roots"
)

// fault is a program with a mistake, and the flags under which it fails.
type fault struct {
	name, flags string
	provoke     func(*heap.Mutator)
}

var faults = []fault{
	{"heap", "-Xmx8m", keepSessions},
	{"metaspace", "-Xmx32m -XX:MaxMetaspaceSize=2m", keepPlugins},
	{"direct", "-Xmx32m -XX:MaxDirectMemorySize=4m", keepBuffers},
	{"array", "-Xmx32m", func(m *heap.Mutator) { m.NewArray(octets, heap.MaxLen+1) }},
	// The limits are lowered so that the machine's speed does not matter.
	{"overhead", "-Xmx8m -XX:+UseParallelGC -XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=10", keepSomeSessions},
	{"stack", "-Xmx32m -Xss256k", func(m *heap.Mutator) { recurse(m, "Parser.expression", "Parser.term") }},
}

var (
	session = heap.Record("Session", heap.Slots("data"))
	octets  = heap.ByteArray("Octets")
)

func newSession(m *heap.Mutator) heap.Ref { return m.New(session, m.NewArray(octets, heap.KiB)) }

// keepSessions never forgets a session.
func keepSessions(m *heap.Mutator) {
	for sessions := roots.NewSlice(m, roots.Named("sessions")); ; {
		sessions.Append(m, newSession(m))
	}
}

// keepSomeSessions leaks so slowly that the heap is nearly full for a long time.
func keepSomeSessions(m *heap.Mutator) {
	sessions := roots.NewSlice(m, roots.Named("sessions"))
	for i := 0; ; i++ {
		if s := newSession(m); i%20 == 0 {
			sessions.Append(m, s)
		}
	}
}

// keepPlugins reloads a plugin, but one listener of each version stays
// registered, and holds its type and so its loader.
func keepPlugins(m *heap.Mutator) {
	listeners := roots.NewSlice(m, roots.Named("listeners"))
	for version := 1; ; version++ {
		loader := m.NewLoader(fmt.Sprint("plugin v", version), heap.Nil)
		listener := m.DefineType(loader, "Listener", heap.Metadata(20*heap.KiB))
		listeners.Append(m, m.New(listener))
	}
}

// keepBuffers never lets go of a connection's buffer.
func keepBuffers(m *heap.Mutator) {
	for connections := roots.NewSlice(m, roots.Named("connections")); ; {
		connections.Append(m, m.NewBuffer(64*heap.KiB))
	}
}

// recurse has two functions call each other with no base case.
func recurse(m *heap.Mutator, name, callee string) {
	for ; ; name, callee = callee, name {
		m.EnterCall(name, 4).SetPC(m, 7)
	}
}
