// Package replay counts the objects that a program leaves reachable.
package replay
