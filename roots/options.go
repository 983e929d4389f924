package roots

import (
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/vm"
)

// Kind says what holds a root. It makes no difference to collection; heap
// dumps and paths to roots show it. Its String method gives it in words.
type Kind = vm.RootKind

// The kinds of root.
const (
	KindHandle       = vm.RootHandle // a native handle: the default
	KindStack        = vm.RootStack  // a mutator's frames, or a Stack
	KindStatic       = vm.RootStatic
	KindConstantPool = vm.RootConstantPool
	KindInternal     = vm.RootInternal // the runtime's own, such as a queue
	KindMonitor      = vm.RootMonitor
)

// Option describes a new root.
type Option struct {
	name    string
	kind    Kind
	hasKind bool
	scope   *Scope
}

// Named gives a root a name, which heap dumps and paths to roots show.
func Named(name string) Option { return Option{name: name} }

// OfKind sets a root's kind.
func OfKind(k Kind) Option { return Option{kind: k, hasKind: true} }

// In makes a root be released with s, if it has not been by then.
func In(s *Scope) Option { return Option{scope: s} }

// hold applies the options to b, which is part of owner, and makes it a root.
func hold(v *vm.Mutator, b *vm.Block, owner root, options []Option) {
	var scope *Scope
	for _, option := range options {
		switch {
		case option.scope != nil:
			scope = option.scope
		case option.name != "":
			b.Name = option.name
		case option.kind > KindMonitor:
			panic(vm.Failf(heap.ErrBadOption, "OfKind(%v): give one of the Kind constants", option.kind))
		case option.hasKind:
			b.Kind = option.kind
		}
	}
	v.Hold(b)
	if scope != nil {
		scope.add(owner)
	}
}
