package generational_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/generational"
)

func TestConformance(t *testing.T) {
	collectortest.Run(t, func() collector.Collector { return generational.New() })
}

func TestConformanceWhenPretenuring(t *testing.T) {
	collectortest.Run(t, func() collector.Collector {
		return generational.New(generational.PretenureSize(32), generational.MaxTenuringThreshold(1), generational.FreeRatio(40, 70))
	})
}

func TestConformanceInParallel(t *testing.T) {
	if testing.Short() {
		t.Skip("the other runs have several workers too, and this adds only the goals")
	}
	collectortest.Run(t, func() collector.Collector {
		return generational.New(generational.Parallel(), generational.ThroughputGoal(99), generational.OverheadLimit(98, 2))
	})
}
