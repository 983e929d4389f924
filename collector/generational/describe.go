package generational

// IsParallel tells the diagnostic tools to use the names of HotSpot's Parallel collector.
func (g *generational) IsParallel() bool { return g.workers > 1 || g.adapts() }
