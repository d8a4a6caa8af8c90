// Package chart draws each group's readings, with the mean and the bands that were fitted to them, or as maps.
package chart

import (
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/schur/schur/cmd/schur/internal/panel"
	"github.com/schur/schur/internal/fit"
)

// MostGroups is how many groups are drawn: the first ones.
const MostGroups = 24

// A curve has a few points for each reading, within limits.
const curvePoints, curveDensity, mostCurvePoints = 400, 4, 10000

// A Chart is a grid with a plot for each group, or with two columns of x a pair of maps.
type Chart struct {
	study *panel.Study
	first []int  // the row of At where each curve or map starts
	grids []grid // nil unless there are maps
}

// Plan adds the points of the curves to the study's series, and so must come before the fit. A
// curve spans the readings and the targets. So does a map. With more than two columns of x, those points
// themselves get a bar each, against the first column.
func Plan(study *panel.Study) *Chart {
	c, dimensions := &Chart{study: study}, len(study.X)
	for i := range min(len(study.Series), MostGroups) {
		series := &study.Series[i]
		curve := slices.Concat(series.X, series.At)
		if dimensions == 1 && len(curve) > 0 {
			curve = floats.Span(make([]float64, max(curvePoints, min(curveDensity*len(series.X), mostCurvePoints))), floats.Min(curve), floats.Max(curve))
		} else if dimensions == 2 {
			c.grids = append(c.grids, planGrid(series, study.Fitter.Neighbours, min(len(study.Series), MostGroups)))
			curve = c.grids[i].points()
		}
		c.first, series.At = append(c.first, len(series.At)/dimensions), append(series.At, curve...)
	}
	return c
}

// WritePNG draws the fitted study.
func (c *Chart) WritePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(c.size()), vgimg.UseDPI(120))
	return c.write(w, vgimg.PngCanvas{Canvas: canvas})
}

// WriteSVG draws the fitted study.
func (c *Chart) WriteSVG(w io.Writer) error { return c.write(w, vgsvg.New(c.size())) }

const (
	gap       = 4 * vg.Millimeter
	keyHeight = 8 * vg.Millimeter
)

func (c *Chart) tiles() draw.Tiles {
	columns := int(math.Ceil(math.Sqrt(0.75 * float64(len(c.first)))))
	if c.grids != nil {
		columns = int(math.Ceil(math.Sqrt(float64(len(c.first)) / 3)))
	}
	rows := (len(c.first) + columns - 1) / columns
	if c.grids != nil {
		return draw.Tiles{Rows: rows, Cols: 2 * columns, PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	}
	return draw.Tiles{Rows: rows, Cols: columns, PadX: gap, PadY: gap, PadTop: keyHeight + gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
}

func (c *Chart) size() (width, height vg.Length) {
	tiles := c.tiles()
	width = max(10*vg.Inch, 4*vg.Inch*vg.Length(tiles.Cols))
	if c.grids != nil {
		return width, 0.9 * width * vg.Length(tiles.Rows) / vg.Length(tiles.Cols)
	}
	return width, keyHeight + 0.6*width*vg.Length(tiles.Rows)/vg.Length(tiles.Cols)
}

func (c *Chart) write(w io.Writer, canvas vg.CanvasWriterTo) error {
	whole, tiles := draw.New(canvas), c.tiles()
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	tile := func(i int) draw.Canvas { return tiles.At(whole, i%tiles.Cols, i/tiles.Cols) }
	if c.grids != nil {
		for i := range c.grids {
			c.drawMaps(i, tile(2*i), tile(2*i+1))
		}
	} else {
		for i := range c.first {
			c.plot(i).Draw(tile(i))
		}
		drawKey(draw.Crop(whole, gap, 0, 0, -gap), c.study.Fitter.Log)
	}
	_, err := canvas.WriteTo(w)
	return err
}

// newPlot returns axes with the first column of x across, and the named quantity upwards.
func (c *Chart) newPlot(title, upwards string, datesUpwards bool) *plot.Plot {
	s, p := c.study, plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, s.X[0], upwards
	p.Title.TextStyle.Font = sans(11)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Tick.Marker = sans(9), sans(8), roundTicks{}
	}
	if s.Inputs[0].Dates {
		p.X.Tick.Marker = dateTicks{}
	}
	if datesUpwards {
		p.Y.Tick.Marker = dateTicks{}
	}
	return p
}

// headroom is how many times the greatest reading a plot of a log-normal forecast may reach. Its band grows exponentially, even to +∞.
const headroom = 100

func (c *Chart) plot(i int) *plot.Plot {
	s, p := c.study, c.newPlot(c.study.Titles[i], c.study.Y, false)
	series, model, dimensions := s.Series[i], &s.Models[i], len(s.X)
	if model.Err == nil {
		ceiling := math.Inf(1)
		if model.Log {
			ceiling = headroom * floats.Max(series.Y)
		}
		reading, process := intervals{ceiling: ceiling}, intervals{ceiling: ceiling}
		for row := c.first[i]; row < len(model.Mean); row++ {
			reading.add(series.At[row*dimensions], model.Reading(row, math.NaN()))
			process.add(series.At[row*dimensions], model.Process(row))
		}
		if dimensions == 1 {
			p.Add(band(reading.outline(), pale), band(process.outline(), middle), meanLine(process.means))
		} else {
			p.Add(reading.bars(pale), process.bars(middle), meanDashes(process.means))
		}
		p.Y.Max = min(p.Y.Max, ceiling)
	} else {
		p.Title.Text += " (not fitted)"
	}
	readings := make(plotter.XYs, len(series.Y))
	for row, y := range series.Y {
		readings[row] = plotter.XY{X: series.X[row*dimensions], Y: y}
	}
	p.Add(dots(readings))
	return p
}

// intervals are estimates along x.
type intervals struct {
	means   plotter.XYs
	reach   plotter.YErrors // below and above each mean
	ceiling float64         // of the plot
}

func (in *intervals) add(x float64, e fit.Estimate) {
	hidden := 2 * in.ceiling
	e.Lower, e.Median, e.Upper = min(e.Lower, hidden), min(e.Median, hidden), min(e.Upper, hidden)
	in.means = append(in.means, plotter.XY{X: x, Y: e.Median})
	in.reach = append(in.reach, struct{ Low, High float64 }{e.Median - e.Lower, e.Upper - e.Median})
}

func (in *intervals) outline() plotter.XYs {
	outline := make(plotter.XYs, 2*len(in.means))
	for i, mean := range in.means {
		outline[i] = plotter.XY{X: mean.X, Y: mean.Y - in.reach[i].Low}
		outline[len(outline)-1-i] = plotter.XY{X: mean.X, Y: mean.Y + in.reach[i].High}
	}
	return outline
}

const barWidth = 5

func (in *intervals) bars(fill color.Color) *plotter.YErrorBars {
	return &plotter.YErrorBars{XYs: in.means, YErrors: in.reach, LineStyle: draw.LineStyle{Color: fill, Width: barWidth}}
}

// meanDashes are the caps of bars that have no height.
func meanDashes(points plotter.XYs) *plotter.YErrorBars {
	return &plotter.YErrorBars{XYs: points, YErrors: make(plotter.YErrors, len(points)), LineStyle: meanLine(nil).LineStyle, CapWidth: 1.5 * barWidth}
}

var (
	pale   = color.RGBA{0xDC, 0xEA, 0xF6, 0xFF}
	middle = color.RGBA{0x9E, 0xC7, 0xE6, 0xFF}
	strong = color.RGBA{0x00, 0x72, 0xB2, 0xFF}
)

func sans(points vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: points}
}

func band(outline plotter.XYs, fill color.Color) *plotter.Polygon {
	return &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: fill, LineStyle: draw.LineStyle{Color: fill, Width: 0.1}}
}

func meanLine(points plotter.XYs) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: strong, Width: 1.1}}
}

// dots are smaller when there are many.
func dots(points plotter.XYs) *plotter.Scatter {
	radius := vg.Length(max(0.6, 1.8/math.Pow(max(1, float64(len(points))/50), 0.25)))
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: color.Gray{Y: 0x20}, Radius: radius, Shape: draw.CircleGlyph{}}}
}

// drawKey sets its entries side by side, along the top.
func drawKey(canvas draw.Canvas, logarithmic bool) {
	line := "mean"
	if logarithmic {
		line = "median"
	}
	for _, entry := range []struct {
		text   string
		sample plot.Thumbnailer
	}{
		{"reading", dots(nil)}, {line, meanLine(nil)},
		{"95% for the process", band(nil, middle)}, {"95% for a new reading", band(nil, pale)},
	} {
		key := plot.NewLegend()
		key.Top, key.Left, key.TextStyle.Font = true, true, sans(10)
		key.Add(entry.text, entry.sample)
		key.Draw(canvas)
		canvas.Min.X += key.Rectangle(canvas).Size().X + 2*gap
	}
}
