package gp_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// maunaLoa reads the weekly CO₂ record, with NaN for the empty weeks.
func maunaLoa() (dates []string, ppm []float64) {
	file, err := os.Open("../examples/co2.csv")
	check(err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	check(err)
	for _, row := range rows[1:] {
		value := math.NaN()
		if row[1] != "" {
			value, err = strconv.ParseFloat(row[1], 64)
			check(err)
		}
		dates, ppm = append(dates, row[0]), append(ppm, value)
	}
	return dates, ppm
}

// The gaps in the CO₂ record. Each stretch of 571 weeks is a member, with gaps of its own.
func ExampleRegress() {
	const stretches, length = 4, 571
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	dates, ppm := maunaLoa()
	weeks := make([]float64, length)
	for i := range weeks {
		weeks[i] = float64(i)
	}
	x := engine.SharedVector(weeks)
	prior := gp.Prior[float64]{
		Kernel: gp.Matern52, Lengthscale: engine.SharedScalar(30.0), Variance: engine.SharedScalar(100.0),
		Mean: engine.Scalars([]float64{320, 330, 345, 365}),
	}
	data := gp.Data[float64]{X: x, Y: engine.Vectors(ppm, stretches, length), Noise: engine.SharedScalar(0.1)}

	var out gp.Prediction[float64]
	check(gp.Regress(context.Background(), eng, &out, prior, data, x))
	fmt.Println("observed:", out.Observed.Data())
	for _, date := range []string{"1958-05-10", "1964-03-21", "1984-04-07"} {
		week := slices.Index(dates, date)
		fmt.Printf("%s was %v, and is %.1f ± %.1f\n", date, ppm[week], out.Mean.Data()[week], math.Sqrt(out.Variance.Data()[week]))
	}
	// Output:
	// observed: [518 570 566 571]
	// 1958-05-10 was NaN, and is 317.4 ± 0.2
	// 1964-03-21 was NaN, and is 321.9 ± 0.8
	// 1984-04-07 was NaN, and is 346.4 ± 0.2
}

// Bayesian optimisation: fit once, then score the candidates and add the best one's reading.
func ExampleFit() {
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	objective := func(x float64) float64 { return math.Sin(3*x) * x }
	number := engine.SharedScalar[float64]
	reading := func(x float64) gp.Data[float64] {
		return gp.Data[float64]{X: number(x), Y: number(objective(x)), Noise: number(1e-6)}
	}
	candidates := make([]float64, 301)
	for i := range candidates {
		candidates[i] = float64(i) / 100
	}

	var fit gp.Fitted[float64]
	var scores engine.Result[float64]
	best := 1.0
	check(gp.Fit(ctx, eng, &fit, gp.Prior[float64]{Lengthscale: number(0.5), Variance: number(4)}, reading(best)))
	for range 10 {
		check(gp.LogExpectedImprovement(ctx, eng, &scores, fit, engine.SharedVector(candidates), number(objective(best))))
		next := candidates[slices.Index(scores.X.Data(), slices.Max(scores.X.Data()))]
		check(gp.Add(ctx, eng, &fit, fit, reading(next)))
		if objective(next) > objective(best) {
			best = next
		}
	}
	fmt.Printf("the maximum is at %.2f, after %v readings\n", best, fit.Observed.Data()[0])
	// Output:
	// the maximum is at 2.66, after 11 readings
}

// Three lengthscales for one series. The slopes say that the best lies between the first two.
func ExampleGradient() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	prior := gp.Prior[float64]{Lengthscale: engine.Scalars([]float64{0.5, 2, 8}), Variance: engine.SharedScalar(1.0)}
	data := gp.Data[float64]{
		X:     engine.SharedVector([]float64{0, 1, 2, 3, 4, 5}),
		Y:     engine.SharedVector([]float64{0, 0.8, 0.9, 0.1, -0.8, -1}),
		Noise: engine.SharedScalar(0.01),
	}

	var slopes gp.Slopes[float64]
	check(gp.Gradient(context.Background(), eng, &slopes, prior, data))
	fmt.Printf("evidence %.2f, slope %.2f\n", slopes.LogEvidence.Data(), slopes.ByLogLengthscale.Data())
	// Output:
	// evidence [-6.86 -3.53 -58.60], slope [0.97 -5.66 -46.61]
}

// A forecast with a trend and a season. The last two columns of each point are the basis functions 1 and t.
func ExampleModel() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	// Every fourth week of the last nine years but one, which is forecast.
	dates, ppm := maunaLoa()
	point := func(week int) []float64 {
		years := float64(week) * 7 / 365.25
		return []float64{years, 1, years}
	}
	var x, y []float64
	last := len(ppm) - 1
	for week := last - 9*52; week <= last-52; week += 4 {
		x, y = append(x, point(week)...), append(y, ppm[week])
	}

	model := gp.Model[float64]{
		Terms:       []gp.Term{{gp.Matern32}, {gp.Periodic, gp.RBF}},
		Variance:    engine.SharedVector([]float64{0.4, 8}),
		Lengthscale: engine.SharedVector([]float64{1, 1.4, 100}),
		Period:      engine.SharedScalar(1.0),
		Basis:       2,
	}
	data := gp.Data[float64]{X: engine.SharedMatrix(x, len(y), 3), Y: engine.SharedVector(y), Noise: engine.SharedScalar(0.1)}
	var out gp.Prediction[float64]
	check(model.Regress(context.Background(), eng, &out, data, engine.SharedMatrix(point(last), 1, 3)))

	fmt.Printf("%.1f ppm a year\n", out.Coefficients.Data()[1])
	fmt.Printf("%s: %.1f ± %.1f, and it was %.1f\n", dates[last], out.Mean.Data()[0], 2*math.Sqrt(out.Variance.Data()[0]), ppm[last])
	// Output:
	// 1.8 ppm a year
	// 2001-12-29: 371.8 ± 1.4, and it was 371.5
}
