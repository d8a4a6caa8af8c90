package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 32) }

func roundSeconds(t float64) string {
	number, unit, _ := strings.Cut(seconds(t), " ")
	value, _ := strconv.ParseFloat(number, 64)
	return plain(value) + " " + unit
}

// grouped returns the values that share a key, in order of appearance.
func grouped[T any, Key comparable](values []T, key func(T) Key) (groups [][]T) {
	for _, v := range values {
		i := slices.IndexFunc(groups, func(group []T) bool { return key(group[0]) == key(v) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// crossoverFigures gives each batch size a figure, with a panel for each rivalry.
func crossoverFigures(sweeps []bench.Sweep) (all []figure) {
	for _, batch := range grouped(sweeps, batchWord) {
		f := figure{
			file: "crossover-" + batchWord(batch[0]) + ".png", about: "O(n³) against O(nm²), " + batchName(batch[0]),
			columns: 3, width: 4.4 * vg.Inch, height: 4.2 * vg.Inch,
		}
		for _, rivalry := range grouped(batch, func(s bench.Sweep) string { return s.Name }) {
			if panel := crossoverPanel(rivalry); panel.X.Max > 0 {
				f.panels = append(f.panels, panel)
			}
		}
		all = append(all, f)
	}
	return all
}

func crossoverPanel(sweeps []bench.Sweep) *plot.Plot {
	p := newPanel(sweeps[0].Name+", per member of "+batchName(sweeps[0]), "n", "time")
	for side := range sweeps[0].Sides {
		for i, s := range sweeps {
			var points plotter.XYs
			for _, point := range s.Points {
				if m := point.Sides[side]; m.Timed() {
					at := float64(point.N)
					points = append(points, plotter.XY{X: at, Y: m.Median})
					p.Add(stroke(palette[side], false, plotter.XY{X: at, Y: slices.Min(m.Samples)}, plotter.XY{X: at, Y: slices.Max(m.Samples)}))
				}
			}
			line, dots := stroke(palette[side], i%2 == 1, points...), &plotter.Scatter{XYs: points, GlyphStyle: marker(side, i)}
			label := fmt.Sprintf("%s, m = %d", s.Sides[side], s.M)
			if k := s.Exponents[side]; k != 0 {
				label += fmt.Sprintf(" (slope %.1f)", k)
			}
			p.Add(line, dots)
			p.Legend.Add(label, line, dots)
		}
	}
	if p.X.Max > 0 {
		logarithmic(&p.X, 4, plain)
		logarithmic(&p.Y, 10, roundSeconds)
	}
	return p
}

// rooflineFigure gives each ceiling a panel. Times with transfers are under another roof, and are left out.
func rooflineFigure(r *bench.Report) figure {
	f := figure{file: "roofline.png", about: "Roofline", columns: 2, width: 5.6 * vg.Inch, height: 4.4 * vg.Inch}
	for _, c := range r.Ceilings {
		under := slices.DeleteFunc(slices.Clone(r.Throughput), func(m *bench.Measurement) bool {
			return m.Conditions != c.Conditions || !m.Timed() || m.Uploaded > 0 || m.Flops == 0
		})
		if len(under) > 0 {
			f.panels = append(f.panels, rooflinePanel(c, under))
		}
	}
	return f
}

func rooflinePanel(c bench.Ceiling, measurements []*bench.Measurement) *plot.Plot {
	p := newPanel(conditionsName(c.Conditions), "operations per byte", "GFLOP/s")
	for i, backend := range grouped(measurements, func(m *bench.Measurement) string { return m.Contender }) {
		dots := &plotter.Scatter{GlyphStyle: marker(i, i)}
		for _, m := range backend {
			dots.XYs = append(dots.XYs, plotter.XY{X: m.Flops / m.Bytes, Y: m.Flops / m.Median / 1e9})
		}
		p.Add(dots)
		p.Legend.Add(backend[0].Contender, dots)
	}
	corners, label := []float64{p.X.Min / 2, p.X.Max * 2}, giga(c.Memory)+" GB/s"
	if ridge := c.Flops / c.Memory; ridge > 0 {
		corners, label = []float64{min(p.X.Min, ridge) / 2, ridge, max(p.X.Max, ridge) * 2}, label+", "+giga(c.Flops)+" GFLOP/s"
	}
	roof := stroke(ink, false)
	for _, x := range corners {
		rate := x * c.Memory
		if c.Flops > 0 {
			rate = min(rate, c.Flops)
		}
		roof.XYs = append(roof.XYs, plotter.XY{X: x, Y: rate / 1e9})
	}
	p.Add(roof)
	p.Legend.Add(label, roof)
	logarithmic(&p.X, 10, plain)
	logarithmic(&p.Y, 10, plain)
	return p
}

func peerFigure(races [][]*bench.Measurement) figure {
	f := figure{file: "peers.png", about: "schur against its peers", columns: 1, width: 8 * vg.Inch}
	peers := peerNames(races)
	if peers == nil {
		return f
	}
	f.height = 2*vg.Inch + vg.Length(len(races))*vg.Inch/5
	p := newPanel("schur against its peers, "+conditionsName(races[0][0].Conditions), "times faster than the peer", "")
	var labels plot.ConstantTicks
	for row, race := range races {
		labels = append(labels, plot.Tick{Value: -float64(row), Label: race[0].Row(race[0].Operation)})
	}
	p.Add(stroke(ink, true, plotter.XY{X: 1, Y: 0.5}, plotter.XY{X: 1, Y: 0.5 - float64(len(races))}))
	for i, peer := range peers {
		dots := &plotter.Scatter{GlyphStyle: marker(i, i)}
		for row, race := range races {
			if ratio, m := lead(race, peer); m != nil {
				dots.XYs = append(dots.XYs, plotter.XY{X: ratio, Y: -float64(row)})
			}
		}
		p.Add(dots)
		p.Legend.Add(peer, dots)
	}
	p.Y.Tick.Marker = labels
	p.Legend.Top, p.X.Max = true, p.X.Max*math.Pow(p.X.Max/p.X.Min, 0.15) // room for the legend
	logarithmic(&p.X, 2, func(ratio float64) string { return plain(ratio) + "×" })
	f.panels = []*plot.Plot{p}
	return f
}
