package semispace_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/semispace"
)

func TestConformance(t *testing.T) { collectortest.Run(t, semispace.New) }
