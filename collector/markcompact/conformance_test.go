package markcompact_test

import (
	"testing"

	"github.com/gckit-go/gckit/collector/collectortest"
	"github.com/gckit-go/gckit/collector/markcompact"
)

func TestConformance(t *testing.T) { collectortest.Run(t, markcompact.New) }
