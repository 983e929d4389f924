package cms_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/collector/collectortest"
)

// With the default threshold, most programs would end before their first cycle.
// The other threshold keeps one under way nearly all the time.
func TestConformance(t *testing.T) {
	for name, options := range map[string][]cms.Option{"default": nil, "always marking": {cms.InitiatingOccupancy(0)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			collectortest.Run(t, func() collector.Collector { return cms.New(options...) })
		})
	}
}
