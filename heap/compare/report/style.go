package report

import (
	"html/template"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	figureWidth vg.Length = 690
	legendRow   vg.Length = 15
)

var (
	// Paul Tol's muted scheme, with black for its palest colour.
	colours = []uint32{0x332288, 0xCC6677, 0x117733, 0xC9A227, 0x55AADD, 0x882255, 0x44AA99, 0x222222, 0xAA4499, 0x999933}
	markers = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{},
	}
	dashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}}
)

// palette lists the collectors, each of which looks the same in every figure.
type palette []string

func (p palette) style(collector string) (draw.LineStyle, draw.GlyphStyle) {
	i := slices.Index(p, collector)
	rgb := colours[i%len(colours)]
	c := color.NRGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255}
	return draw.LineStyle{Color: c, Width: 1.2, Dashes: dashes[i/4%len(dashes)]},
		draw.GlyphStyle{Color: c, Radius: 2.6, Shape: markers[i%len(markers)]}
}

// tint mixes so many percent of a colour with white.
func tint(c color.Color, percent uint32) color.Color {
	r, g, b, _ := c.RGBA()
	mix := func(x uint32) uint8 { return uint8(255 - (255-x>>8)*percent/100) }
	return color.NRGBA{mix(r), mix(g), mix(b), 255}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.TextStyle.Font, p.Title.Padding = sans(10.5), 5
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(9.5), sans(8.5)
		axis.Label.Padding, axis.Padding, axis.Tick.Length, axis.Tick.Marker = 3, 0, 4, plot.TickerFunc(linearTicks)
	}
	faint := draw.LineStyle{Color: color.Gray{0xE4}, Width: 0.5}
	p.Add(&plotter.Grid{Horizontal: faint, Vertical: faint})
	return p
}

// logarithmic puts an axis on that scale, with a little room at each end.
func logarithmic(axis *plot.Axis, label func(float64) string) {
	room := max(math.Pow(axis.Max/axis.Min, 0.04), 1.05)
	axis.Min, axis.Max, axis.Scale = axis.Min/room, axis.Max*room, plot.LogScale{}
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
		if high < 4*low {
			for _, tick := range linearTicks(low, high) {
				ticks = append(ticks, plot.Tick{Value: tick.Value, Label: label(tick.Value)})
			}
			return ticks
		}
		for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
			for digit := 1.0; digit < 10; digit++ {
				tick := plot.Tick{Value: digit * math.Pow(10, power)}
				if digit == 1 || high < 300*low && (digit == 2 || digit == 5) || high < 12*low && digit < 5 {
					tick.Label = label(tick.Value)
				}
				if tick.Value >= low && tick.Value <= high {
					ticks = append(ticks, tick)
				}
			}
		}
		return ticks
	})
}

// linearTicks marks a few round numbers.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	const most = 6
	step := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: plain(i * step)})
	}
	return ticks
}

func plain(x float64) string { return strconv.FormatFloat(math.Round(x*1e9)/1e9+0, 'f', -1, 64) }

// duration labels a number of seconds.
func duration(seconds float64) string {
	switch {
	case seconds < 0.9999e-3:
		return plain(seconds*1e6) + " µs"
	case seconds < 0.9999:
		return plain(seconds*1e3) + " ms"
	}
	return plain(seconds) + " s"
}

// figure lays panels out in a grid, under a legend if there are names for one.
func (p palette) figure(panels [][]*plot.Plot, rowHeight vg.Length, legend []string) (template.HTML, error) {
	label := newPanel("", "", "").X.Label.TextStyle
	label.XAlign, label.YAlign = draw.XLeft, draw.YCenter
	const sample = 24
	cell := vg.Length(1)
	for _, name := range legend {
		cell = max(cell, sample+label.Width(name)+22)
	}
	columns := max(int(figureWidth/cell), 1)
	rows := (len(legend) + columns - 1) / columns
	header := legendRow * vg.Length(rows)

	svg := vgsvg.New(figureWidth, rowHeight*vg.Length(len(panels))+header)
	canvas := draw.New(svg)
	for i, name := range legend {
		columns := (len(legend) + rows - 1) / rows
		x := (figureWidth-cell*vg.Length(columns))/2 + cell*vg.Length(i%columns)
		y := canvas.Max.Y - legendRow*(vg.Length(i/columns)+0.5)
		line, marker := p.style(name)
		canvas.StrokeLine2(line, x, y, x+sample, y)
		canvas.DrawGlyph(marker, vg.Point{X: x + sample/2, Y: y})
		canvas.FillText(label, vg.Point{X: x + sample + 5, Y: y + 1}, name)
	}
	tiles := draw.Tiles{Rows: len(panels), Cols: len(panels[0]), PadX: 16, PadY: 12, PadTop: header + 6, PadRight: 6, PadBottom: 2}
	for i, row := range plot.Align(panels, tiles, canvas) {
		for j, area := range row {
			if panels[i][j] != nil {
				panels[i][j].Draw(area)
			}
		}
	}
	var text strings.Builder
	if _, err := svg.WriteTo(&text); err != nil {
		return "", err
	}
	// The library escapes the text that it draws. Its XML prologue has no place in HTML.
	_, element, _ := strings.Cut(text.String(), "<svg")
	return template.HTML("<svg" + element), nil
}
