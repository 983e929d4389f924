package collectortest_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/marksweep"
)

// A collector with options is tested once for each setting that matters.
func Example() {
	testConformance := func(t *testing.T) {
		t.Run("in place", func(t *testing.T) {
			collectortest.Run(t, func() collector.Collector { return marksweep.New() })
		})
		t.Run("compacting", func(t *testing.T) {
			collectortest.Run(t, func() collector.Collector { return marksweep.New(marksweep.CompactAbove(0.1)) })
		})
	}
	_ = testConformance // in a test file, this is func TestConformance
}
