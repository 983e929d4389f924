package g1

// RegionBytes tells the diagnostic tools the size of a region.
func (c *g1) RegionBytes() int64 { return c.space.Size().Bytes() }
