package g1_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/g1"
)

func TestConformance(t *testing.T) {
	collectortest.Run(t, func() collector.Collector { return g1.New() })
}

// With no threshold, a cycle is under way nearly all the time.
func TestConformanceWhileAlwaysMarking(t *testing.T) {
	collectortest.Run(t, func() collector.Collector { return g1.New(g1.InitiatingOccupancy(0)) })
}
