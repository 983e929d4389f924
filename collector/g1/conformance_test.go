package g1_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/g1"
)

// With the default threshold, most programs would end before their first cycle.
// The other threshold keeps one under way nearly all the time.
func TestConformance(t *testing.T) {
	for name, options := range map[string][]g1.Option{"default": nil, "always marking": {g1.InitiatingOccupancy(0)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			collectortest.Run(t, func() collector.Collector { return g1.New(options...) })
		})
	}
}
