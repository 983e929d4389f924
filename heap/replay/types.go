package replay

import (
	"sync"

	"github.com/gckit-go/gckit/internal/vm"
)

// tracedType is the type of a text trace's objects, whose first raw word is
// the size that the trace gave.
var tracedType = sync.OnceValue(func() *vm.Type {
	t := &vm.Type{Name: "TracedObject", Words: []string{"size"}, Tail: vm.SlotTail, Sealed: true}
	t.Register()
	return t
})
