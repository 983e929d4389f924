package cms_test

import (
	"flag"
	"testing"
	"time"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/collector/collectortest"
)

// With no initiating occupancy, a cycle is under way nearly all the time.
func TestConformance(t *testing.T) {
	for name, options := range map[string][]cms.Option{"default": nil, "always marking": {cms.InitiatingOccupancy(0)}} {
		t.Run(name, func(t *testing.T) {
			if options == nil && testing.Short() {
				t.Skip("always marking covers more")
			}
			if flag.Lookup("collectortest.long").Value.String() == "true" {
				// The kit walks the heap at each pause, and short ones would be too many.
				options = append(options, cms.PauseGoal(time.Hour))
			}
			t.Parallel()
			collectortest.Run(t, func() collector.Collector { return cms.New(options...) })
		})
	}
}
