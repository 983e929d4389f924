//go:build linux && !race

package heap_test

import (
	"math/bits"
	"testing"

	"github.com/gckit-go/gckit/collector/immix"
)

func TestTenThousandSmallHeaps(t *testing.T) {
	if bits.UintSize == 32 {
		t.Skip("they need 11 GiB of address space")
	}
	if !inOwnProcess(t) {
		return
	}
	for range 10_000 {
		defer smallHeap(t, immix.New()).Close()
	}
	resident := residentMiB(t)
	if t.Logf("%d MiB are resident", resident); resident >= 400 {
		t.Fail()
	}
}
