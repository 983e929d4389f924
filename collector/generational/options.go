package generational

import (
	"fmt"

	"github.com/gckit-go/gckit/collector/object"
)

// Option configures a collector. Each names the HotSpot flag that it matches.
type Option func(*settings)

type settings struct {
	youngBytes     int64
	newRatio       int
	survivorRatio  int
	targetSurvivor int
	maxThreshold   int
	pretenureBytes int64
	gamble         bool
}

func defaults() settings {
	return settings{newRatio: 2, survivorRatio: 8, targetSurvivor: 50, maxThreshold: object.MaxAge, gamble: true}
}

// YoungSize fixes the bytes in Eden and both survivor spaces (-Xmn). It
// overrides NewRatio.
func YoungSize(bytes int64) Option { return func(s *settings) { s.youngBytes = bytes } }

// NewRatio makes the old generation n times the size of the young one
// (-XX:NewRatio). The default is 2.
func NewRatio(n int) Option { return func(s *settings) { s.newRatio = n } }

// SurvivorRatio makes Eden n times the size of each survivor space
// (-XX:SurvivorRatio). The default is 8.
func SurvivorRatio(n int) Option { return func(s *settings) { s.survivorRatio = n } }

// TargetSurvivorRatio is the percentage of a survivor space above which the
// tenuring threshold drops (-XX:TargetSurvivorRatio). The default is 50.
func TargetSurvivorRatio(percent int) Option { return func(s *settings) { s.targetSurvivor = percent } }

// MaxTenuringThreshold is how many young collections an object may survive
// before the next promotes it (-XX:MaxTenuringThreshold). The default is 15,
// and 16 means that age alone never promotes.
func MaxTenuringThreshold(n int) Option { return func(s *settings) { s.maxThreshold = n } }

// PretenureSize makes objects of at least this many bytes start in the old
// generation (-XX:PretenureSizeThreshold). The default, 0, turns that off.
func PretenureSize(bytes int64) Option { return func(s *settings) { s.pretenureBytes = bytes } }

// HandlePromotionFailure says whether a young collection may go ahead when the
// old generation has room for the usual amount of survivors but not for the
// worst case (-XX:HandlePromotionFailure, before Java 6u24). The default is true.
func HandlePromotionFailure(gamble bool) Option { return func(s *settings) { s.gamble = gamble } }

func (s settings) check() error {
	const unbounded = 1<<31 - 3
	for _, c := range []struct {
		name             string
		value, low, high int64
	}{
		{"YoungSize", s.youngBytes, 0, 1 << 62},
		{"NewRatio", int64(s.newRatio), 1, unbounded},
		{"SurvivorRatio", int64(s.survivorRatio), 1, unbounded},
		{"TargetSurvivorRatio", int64(s.targetSurvivor), 0, 100},
		{"MaxTenuringThreshold", int64(s.maxThreshold), 0, object.MaxAge + 1},
		{"PretenureSize", s.pretenureBytes, 0, 1 << 62},
	} {
		if c.value < c.low || c.value > c.high {
			return fmt.Errorf("generational.%s(%d): give a value from %d to %d", c.name, c.value, c.low, c.high)
		}
	}
	return nil
}
