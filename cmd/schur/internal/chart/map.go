package chart

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schur/schur/internal/fit"
)

// A grid holds the evenly spaced centres of a map's cells, along each axis.
type grid [2][]float64

// The cells along an axis of a map. An exact prediction takes n² operations, so many readings get fewer.
const (
	fewestCells, mostCells = 60, 240
	mapOperations          = 4e10
	mostLatticeCells       = 400
)

// planGrid spans the readings and the targets of one of so many groups.
func planGrid(series *fit.Series, neighbours, groups int) (g grid) {
	n := float64(len(series.Y))
	if neighbours > 0 {
		n = min(n, float64(neighbours))
	}
	cells := int(max(fewestCells, min(mostCells, math.Sqrt(mapOperations)/n)/math.Sqrt(float64(groups))))
	for k := range g {
		var values []float64
		for point := range slices.Chunk(slices.Concat(series.X, series.At), 2) {
			values = append(values, point[k])
		}
		slices.Sort(values)
		switch values = slices.Compact(values); {
		case len(values) == 0:
		case len(values) == 1:
			g[k] = values
		case isLattice(values) && (neighbours > 0 || len(values) <= cells):
			g[k] = values // or the deviation would show a moiré pattern
		default:
			g[k] = floats.Span(make([]float64, cells), values[0], values[len(values)-1])
		}
	}
	return g
}

// isLattice reports whether some rising values are evenly spaced, and are a fair number of cells.
func isLattice(values []float64) bool {
	low, high := values[0], values[len(values)-1]
	return len(values) >= fewestCells/2 && len(values) <= mostLatticeCells &&
		floats.Distance(values, floats.Span(make([]float64, len(values)), low, high), math.Inf(1)) < 0.1*(high-low)/float64(len(values))
}

// points lists the centres row by row, from the bottom.
func (g grid) points() (points []float64) {
	for _, y := range g[1] {
		for _, x := range g[0] {
			points = append(points, x, y)
		}
	}
	return points
}

// edges returns the outer sides of the first and last cells along an axis.
func (g grid) edges(k int) (low, high float64) {
	half, last := 0.5, len(g[k])-1
	if last > 0 {
		half = (g[k][last] - g[k][0]) / float64(last) / 2
	}
	return g[k][0] - half, g[k][last] + half
}

// mostMarked is how many readings can be marked on a map without hiding it.
const mostMarked = 1000

// drawMaps draws a group's mean and deviation side by side.
func (c *Chart) drawMaps(i int, left, right draw.Canvas) {
	s, model := c.study, &c.study.Models[i]
	prefix, middle, spread := s.Titles[i], "mean of "+s.Y, "standard deviation"
	if model.Err != nil {
		p := c.newPlot(prefix+" (not fitted)", s.X[1], s.Inputs[1].Dates)
		p.Add(dots(c.places(i)))
		p.Draw(left)
		return
	}
	if prefix != "" {
		prefix += ": "
	}
	if model.Log {
		middle, spread = "median of "+s.Y, "standard deviation of the logarithm"
	}
	deviations := model.Deviation[c.first[i]:]
	medians := make([]float64, len(deviations))
	for cell := range medians {
		medians[cell] = model.Process(c.first[i] + cell).Median
	}
	c.drawMap(left, i, prefix+middle, medians, ramp(0x3B0F62, 0x31688E, 0x25A584, 0x9BD93C, 0xFDF07A), s.Series[i].Y)
	c.drawMap(right, i, prefix+spread, deviations, ramp(0x1B1035, 0x7A2368, 0xD8533C, 0xF9A843, 0xFFF6D5), nil)
}

func (c *Chart) places(i int) (places plotter.XYs) {
	for point := range slices.Chunk(c.study.Series[i].X, 2) {
		places = append(places, plotter.XY{X: point[0], Y: point[1]})
	}
	return places
}

// ramp runs evenly in lightness through some colours, from the darkest.
func ramp(colours ...uint32) palette.ColorMap {
	var controls []color.Color
	for _, rgb := range colours {
		controls = append(controls, color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 0xFF})
	}
	colourMap, err := moreland.NewLuminance(controls)
	if err != nil {
		panic(err) // the colours do not rise in lightness
	}
	return colourMap
}

const barRoom = 18 * vg.Millimeter

// drawMap colours a group's cells by their values. It marks the readings, in their own colours if it is given them.
// The colours then keep within their range, or a trend's wild values in an empty corner would take them all.
func (c *Chart) drawMap(canvas draw.Canvas, i int, title string, values []float64, colours palette.ColorMap, readings []float64) {
	low, high := floats.Min(values), min(floats.Max(values), math.MaxFloat64/2)
	if readings != nil {
		low, high = max(low, floats.Min(readings)), min(high, floats.Max(readings))
	}
	high = max(high, low+1e-9*math.Abs(low), math.Nextafter(low, math.Inf(1)))
	colours.SetMax(1)
	shades := colours.Palette(256).Colors()
	shade := func(value float64) color.Color {
		return shades[min(max(int(256*min(max((value-low)/(high-low), 0), 1)), 0), 255)]
	}

	g, p := c.grids[i], c.newPlot(title, c.study.X[1], c.study.Inputs[1].Dates)
	xLow, xHigh := g.edges(0)
	yLow, yHigh := g.edges(1)
	p.X.Padding, p.Y.Padding = 0, 0
	p.Add(plotter.NewImage(raster(values, len(g[0]), shade), xLow, yLow, xHigh, yHigh))
	if places := c.places(i); len(places) <= mostMarked {
		p.Add(marks(places, readings, shade)...)
	}
	canvas = draw.Crop(canvas, 0, -barRoom, 0, 0)
	if aspect := (yHigh - yLow) / (xHigh - xLow); aspect > 1.0/3 && aspect < 3 && !c.study.Inputs[0].Dates && !c.study.Inputs[1].Dates {
		canvas = toScale(p, canvas, vg.Length(aspect))
	}
	p.Draw(canvas)

	bar, area := c.newPlot("", "", false), p.DataCanvas(canvas)
	bar.HideX()
	bar.X.Label.Text, bar.X.Padding, bar.Y.Padding = "", 0, 0
	bar.Add(plotter.NewImage(raster(floats.Span(make([]float64, len(shades)), low, high), 1, shade), 0, low, 1, high))
	area.Min.X, area.Max.X = canvas.Max.X+gap/2, canvas.Max.X+barRoom
	area.Max.X -= max(0, bar.DataCanvas(area).Size().X-gap)
	bar.Draw(area)
}

// toScale shrinks a canvas until the plot's area has the given height over width.
func toScale(p *plot.Plot, canvas draw.Canvas, aspect vg.Length) draw.Canvas {
	size := p.DataCanvas(canvas).Size()
	spareX, spareY := max(0, size.X-size.Y/aspect)/2, max(0, size.Y-size.X*aspect)/2
	return draw.Crop(canvas, spareX, -spareX, spareY, -spareY)
}

// raster paints rows of cells from the bottom. A cell has several pixels, so that scaling does not blur it.
func raster(values []float64, columns int, shade func(float64) color.Color) image.Image {
	const pixels = 480
	rows := len(values) / columns
	wide, tall := max(1, min(pixels/columns, 16)), max(1, min(pixels/rows, 16))
	picture := image.NewRGBA(image.Rect(0, 0, columns*wide, rows*tall))
	for y := range rows * tall {
		for x := range columns * wide {
			picture.Set(x, y, shade(values[(rows-1-y/tall)*columns+x/wide]))
		}
	}
	return picture
}

// marks are small white dots or, with readings, larger rings around each one's colour.
func marks(places plotter.XYs, readings []float64, shade func(float64) color.Color) []plot.Plotter {
	outer, inner := dots(places), dots(places)
	if outer.Color = color.White; readings == nil {
		outer.Radius /= 1.5
		return []plot.Plotter{outer}
	}
	outer.Radius = 1.5*inner.Radius + 0.5
	inner.GlyphStyleFunc = func(i int) draw.GlyphStyle {
		return draw.GlyphStyle{Color: shade(readings[i]), Radius: 1.5 * inner.Radius, Shape: draw.CircleGlyph{}}
	}
	return []plot.Plotter{outer, inner}
}
