package cms_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/cms"
	"github.com/gckit-go/gckit/collector/collectortest"
)

func TestConformance(t *testing.T) {
	collectortest.Run(t, func() collector.Collector { return cms.New() })
}

// With no threshold, a cycle is under way nearly all the time.
func TestConformanceWhileAlwaysMarking(t *testing.T) {
	collectortest.Run(t, func() collector.Collector { return cms.New(cms.InitiatingOccupancy(0)) })
}
