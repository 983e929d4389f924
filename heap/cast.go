package heap

import (
	"unsafe"

	"github.com/gckit-go/gckit/internal/vm"
)

// publicType returns the Type of which t is the only field.
func publicType(t *vm.Type) *Type { return (*Type)(unsafe.Pointer(t)) }

// publicHeap returns the Heap of which h is the only field.
func publicHeap(h *vm.Heap) *Heap { return (*Heap)(unsafe.Pointer(h)) }
