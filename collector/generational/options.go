package generational

import "github.com/gckit-go/gckit/collector/internal/nursery"

// Option configures a collector. Each names the HotSpot flag that it matches.
type Option func(*settings)

type settings struct {
	nursery.Settings
}

// YoungSize fixes the bytes in Eden and both survivor spaces (-Xmn). It
// overrides NewRatio.
func YoungSize(bytes int64) Option { return func(s *settings) { s.YoungSize = bytes } }

// NewRatio makes the old generation n times the size of the young one
// (-XX:NewRatio). The default is 2.
func NewRatio(n int) Option { return func(s *settings) { s.NewRatio = n } }

// SurvivorRatio makes Eden n times the size of each survivor space
// (-XX:SurvivorRatio). The default is 8.
func SurvivorRatio(n int) Option { return func(s *settings) { s.SurvivorRatio = n } }

// TargetSurvivorRatio is the percentage of a survivor space above which the
// tenuring threshold drops (-XX:TargetSurvivorRatio). The default is 50.
func TargetSurvivorRatio(percent int) Option {
	return func(s *settings) { s.TargetSurvivorRatio = percent }
}

// MaxTenuringThreshold is how many young collections an object may survive
// before the next promotes it (-XX:MaxTenuringThreshold). The default is 15,
// and 16 means that age alone never promotes.
func MaxTenuringThreshold(n int) Option { return func(s *settings) { s.MaxTenuringThreshold = n } }

// PretenureSize makes objects of at least this many bytes start in the old
// generation (-XX:PretenureSizeThreshold). The default, 0, turns that off.
func PretenureSize(bytes int64) Option { return func(s *settings) { s.PretenureSize = bytes } }

// HandlePromotionFailure says whether a young collection may go ahead when the
// old generation has room for the usual amount of survivors but not for the
// worst case (-XX:HandlePromotionFailure, before Java 6u24). The default is true.
func HandlePromotionFailure(gamble bool) Option {
	return func(s *settings) { s.HandlePromotionFailure = gamble }
}
