// Package gckit is a managed heap for Go programs, with a garbage collector
// that you choose or write. This package is only a table of contents.
//
// Programs import:
//
//   - [github.com/gckit-go/gckit/heap]: heaps, types, mutators and errors;
//   - [github.com/gckit-go/gckit/roots]: ways for Go code to hold objects;
//   - [github.com/gckit-go/gckit/refs]: soft, weak and phantom references;
//   - one collector, such as [github.com/gckit-go/gckit/collector/immix].
//
// Authors of collectors start at [github.com/gckit-go/gckit/collector].
package gckit
