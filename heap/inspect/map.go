package inspect

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/internal/walk"
)

const maxCells = 1 << 20

// Map shows where in a heap the live objects lie, and so its fragmentation.
type Map struct {
	// CellBytes is how much memory each cell stands for, a power of two.
	CellBytes int64
	Bands     []Band
}

// Band is a stretch of memory: one space, or several that share their addresses.
type Band struct {
	Name string
	// Address is that of the first cell.
	Address int64
	Cells   []Cell
}

// Cell is a piece of a band.
type Cell struct {
	// Live is how many of its bytes are in live objects.
	Live int64
	// Space is where those objects belong. It is empty if there are none.
	Space string
}

// TakeMap maps the memory that h uses, in about the given number of cells or
// fewer. That must be from 1 to 2^20.
func TakeMap(h *heap.Heap, cells int) (m Map, err error) {
	if cells < 1 || cells > maxCells {
		return m, fmt.Errorf("%w: a map of %d cells; ask for 1 to %d", heap.ErrBadOption, cells, maxCells)
	}
	err = walk.Do(h, func(v *walk.View) error { m = drawMap(v, cells); return nil })
	return m, err
}

func drawMap(v *walk.View, cells int) Map {
	places := v.Heap.Places()
	bands := merge(places.Spaces)
	bandOf := func(a alloc.Address) int {
		return slices.IndexFunc(bands, func(s collector.Space) bool { return s.Extent.Contains(a) })
	}
	for a := range v.Live.All {
		if i := bandOf(a); i >= 0 {
			bands[i].Capacity = max(bands[i].Capacity, offset(a.Add(v.Size(a))-bands[i].Extent.Start))
		}
	}
	least := max((collector.Total(bands).Capacity+int64(cells)-1)/int64(cells), alloc.WordBytes)
	m := Map{CellBytes: 1 << bits.Len64(uint64(least-1))}
	for _, s := range bands {
		m.Bands = append(m.Bands, Band{s.Name, offset(s.Extent.Start), make([]Cell, (s.Capacity+m.CellBytes-1)/m.CellBytes)})
	}
	for a := range v.Live.All {
		i := bandOf(a)
		if i < 0 {
			continue
		}
		start := offset(a) - m.Bands[i].Address
		for end := start + v.Size(a).Bytes(); start < end; {
			cell, next := &m.Bands[i].Cells[start/m.CellBytes], min(start|(m.CellBytes-1)+1, end)
			if cell.Live == 0 {
				cell.Space = places.Of(a)
			}
			cell.Live, start = cell.Live+next-start, next
		}
	}
	return m
}

// merge joins the spaces that overlap. One with no extent has no place on a map.
func merge(spaces []collector.Space) (bands []collector.Space) {
	for _, s := range spaces {
		i := slices.IndexFunc(bands, func(b collector.Space) bool { return b.Extent.Start < s.Extent.End && s.Extent.Start < b.Extent.End })
		if i < 0 {
			bands, i = append(bands, collector.Space{Name: s.Name, Extent: s.Extent}), len(bands)
		} else {
			bands[i].Name = "heap"
		}
		b := &bands[i]
		b.Extent = alloc.Span{Start: min(b.Extent.Start, s.Extent.Start), End: max(b.Extent.End, s.Extent.End)}
		b.Capacity = min(b.Capacity+s.Capacity, b.Extent.Size().Bytes())
	}
	return bands
}
