// Fitting learns the four variances of a trend and seasonal model for each of many monthly series.
//
// It reads one series to a line of its standard input, with commas between the readings and nothing for a
// gap. The lines may differ in length. For each it writes the variances and the log evidence.
package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/optimize"
)

// The state is a level, its slope, and the seasonal effects of this month and the ten before it.
const n = 13

func structure() (f, h engine.Batch[float64]) {
	f, h = engine.SharedMatrix(make([]float64, n*n), n, n), engine.SharedMatrix(make([]float64, n), 1, n)
	copy(f.Data(), []float64{1, 1})
	f.Data()[n+1] = 1
	for i := 2; i < n; i++ {
		f.Data()[2*n+i] = -1 // a year's effects add up to zero
		if i > 2 {
			f.Data()[i*n+i-1] = 1
		}
	}
	copy(h.Data(), []float64{1, 0, 1})
	return f, h
}

// fit finds the deviations of the noises in the level, the slope, the season and the readings, in each series' unit.
func fit(ctx context.Context, e *engine.Engine[float64], series [][]float64, units []float64) ([]optimize.Maximum, error) {
	var (
		slopes  gaussian.Slopes[float64]
		q, r, y []float64
	)
	f, h := structure()
	prior := gaussian.Normal[float64]{Mean: engine.SharedVector(make([]float64, n)), Cov: engine.SharedMatrix(make([]float64, n*n), n, n)}
	e = e.With(gaussian.WithDiffuse(engine.SharedScalar(1.0)), gaussian.WithNoiseOnly(), gaussian.WithLastOnly(), gaussian.WithVariances())

	evidence := func(trials []optimize.Trial) error {
		q, r, y = append(q[:0], make([]float64, len(trials)*n*n)...), r[:0], y[:0]
		for i, t := range trials {
			variance := func(j int) float64 { return square(units[t.Member] * t.X[j]) }
			q[i*n*n], q[i*n*n+n+1], q[i*n*n+2*n+2] = variance(0), variance(1), variance(2)
			r, y = append(r, variance(3)), append(y, series[t.Member]...)
		}
		sensors := gaussian.Linear[float64]{H: h, RDiag: engine.Scalars(r)}
		model := gaussian.StateSpace[float64]{F: f, Q: engine.Matrices(q, len(trials), n, n), Sensors: sensors}
		err := gaussian.Gradient(ctx, e, &slopes, prior, model, engine.Vectors(y, len(trials), len(series[0])))
		if err != nil && !errors.As(err, new(*engine.BatchError)) { // a failed member has NaN, and takes a shorter step
			return err
		}
		for i, t := range trials {
			byQ := slopes.ByQ.At(i)
			for j, byVariance := range []float64{byQ[0], byQ[n+1], byQ[2*n+2], slopes.ByRDiag.Data()[i]} {
				t.Gradient[j] = 2 * t.X[j] * square(units[t.Member]) * byVariance
			}
			trials[i].Value = slopes.LogEvidence.Data()[i]
		}
		return nil
	}
	return optimize.Maximize(ctx, evidence, slices.Repeat([][]float64{{0.3, 0.05, 0.1, 0.4}}, len(series)), optimize.Bounds{})
}

func square(x float64) float64 { return x * x }

// unit returns the typical change in a series from one month to the next, less that of a year before.
func unit(y []float64) float64 {
	sum, count := 0.0, 0.0
	for t := n; t < len(y); t++ {
		if change := y[t] - y[t-1] - y[t-12] + y[t-13]; !math.IsNaN(change) {
			sum, count = sum+change*change, count+1
		}
	}
	if sum == 0 {
		return 1
	}
	return math.Sqrt(sum / count)
}

// read pads the series with gaps to one length.
func read(from io.Reader) (series [][]float64, err error) {
	table := csv.NewReader(from)
	table.FieldsPerRecord = -1
	lines, err := table.ReadAll()
	if err != nil {
		return nil, err
	}
	longest := 0
	for _, line := range lines {
		longest = max(longest, len(line))
	}
	for i, line := range lines {
		series = append(series, slices.Repeat([]float64{math.NaN()}, longest))
		for t, text := range line {
			if text == "" {
				continue
			}
			if series[i][t], err = strconv.ParseFloat(text, 64); err != nil {
				return nil, fmt.Errorf("series %d: %w", i+1, err)
			}
		}
	}
	return series, nil
}

func run(from io.Reader, to io.Writer) error {
	series, err := read(from)
	if err != nil {
		return err
	}
	units := make([]float64, len(series))
	for i, y := range series {
		units[i] = unit(y)
	}
	e := engine.New[float64](cpu.New())
	maxima, err := fit(context.Background(), e, series, units)
	if err := errors.Join(err, e.Close()); err != nil {
		return err
	}
	text := []byte("level,slope,season,noise,log_evidence,converged\n")
	for i, m := range maxima {
		for _, x := range m.X {
			text = fmt.Appendf(text, "%.6g,", square(units[i]*x))
		}
		text = fmt.Appendf(text, "%.9f,%t\n", m.Value, m.Converged)
	}
	_, err = to.Write(text)
	return err
}

func main() {
	if err := run(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
