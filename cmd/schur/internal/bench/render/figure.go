package render

import (
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// A figure is a grid of plots in one picture.
type figure struct {
	file, about   string
	panels        []*plot.Plot
	columns       int
	width, height vg.Length // of a panel
}

func figures(r *bench.Report) []figure {
	all := slices.Concat(crossoverFigures(r.Sweeps), []figure{rooflineFigure(r), peerFigure(r.Peers)})
	return slices.DeleteFunc(all, func(f figure) bool { return len(f.panels) == 0 })
}

func (f figure) writePNG(w io.Writer) error {
	const gap, dotsPerInch = 5 * vg.Millimeter, 110
	columns := min(f.columns, len(f.panels))
	rows := (len(f.panels) + columns - 1) / columns
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(columns)*f.width, vg.Length(rows)*f.height), vgimg.UseDPI(dotsPerInch))
	for i, panel := range f.panels {
		panel.Draw(tiles.At(draw.New(canvas), i%columns, i/columns))
	}
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

// The palette of Okabe and Ito, which the colour-blind can tell apart.
var palette = []color.Color{
	color.RGBA{0xD5, 0x5E, 0x00, 0xFF}, color.RGBA{0x00, 0x72, 0xB2, 0xFF}, color.RGBA{0x00, 0x9E, 0x73, 0xFF},
	color.RGBA{0xCC, 0x79, 0xA7, 0xFF}, color.RGBA{0xE6, 0x9F, 0x00, 0xFF}, color.RGBA{0x56, 0xB4, 0xE9, 0xFF},
}

var (
	shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}}
	ink    = color.Gray{Y: 0x30}
)

func marker(colour, shape int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: palette[colour%len(palette)], Shape: shapes[shape%len(shapes)], Radius: vg.Points(2.8)}
}

func stroke(colour color.Color, dashed bool, points ...plotter.XY) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: vg.Points(1.3)}}
	if dashed {
		line.Dashes = []vg.Length{vg.Points(4), vg.Points(3)}
	}
	return line
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	for face, points := range map[*font.Font]vg.Length{
		&p.Title.TextStyle.Font: 12, &p.X.Label.TextStyle.Font: 10, &p.Y.Label.TextStyle.Font: 10,
		&p.X.Tick.Label.Font: 9, &p.Y.Tick.Label.Font: 9, &p.Legend.TextStyle.Font: 9,
	} {
		face.Variant, face.Size = "Sans", points
	}
	p.Title.Padding, p.Legend.Padding = 6, 2
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xE4}, color.Gray{Y: 0xE4}
	p.Add(grid)
	return p
}

// logarithmic makes an axis so, once its range is known, with a label at each power of the base.
func logarithmic(axis *plot.Axis, base float64, label func(float64) string) {
	const margin = 1.3
	axis.Scale, axis.Min, axis.Max = plot.LogScale{}, axis.Min/margin, axis.Max*margin
	if axis.Max < axis.Min*base*base { // so that two labels show
		middle := math.Sqrt(axis.Min * axis.Max)
		axis.Min, axis.Max = middle/base, middle*base
	}
	var ticks plot.ConstantTicks
	for power := math.Ceil(math.Log(axis.Min) / math.Log(base)); math.Pow(base, power) <= axis.Max; power++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow(base, power), Label: label(math.Pow(base, power))})
	}
	axis.Tick.Marker = ticks
}
