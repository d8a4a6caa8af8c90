package gaussian_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// Score is the E-step of a mixture of Gaussians. Here gonum's weighted moments are the M-step.
func ExampleScore() {
	const count, components = 30_000, 2
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	// 70% of the points lie around (1, 1), and 30% along a diagonal through (4, 3).
	random, points := rand.New(rand.NewPCG(3, 4)), mat.NewDense(count, 2, nil)
	for i := range count {
		x, y := random.NormFloat64(), random.NormFloat64()
		if i%10 < 3 {
			x, y = 3+x, 2+x+0.5*y
		}
		points.SetRow(i, []float64{1 + x, 1 + y})
	}
	mixture := gaussian.Mixture[float64]{
		Components: gaussian.Normal[float64]{
			Mean: engine.Vectors([]float64{0, 2, 3, 1}, components, 2),
			Cov:  engine.Matrices([]float64{4, 0, 0, 4, 4, 0, 0, 4}, components, 2, 2),
		},
		Weights: engine.Scalars([]float64{0.5, 0.5}),
	}

	var scores gaussian.Scores[float64]
	y := engine.Vectors(points.RawMatrix().Data, count, 2)
	for range 60 {
		check(gaussian.Score(ctx, eng, &scores, mixture, y, gaussian.WithResponsibilities(), gaussian.WithSumOnly()))
		for k := range components {
			shares := mat.Col(nil, k, mat.NewDense(count, components, scores.Responsibility.Data()))
			mixture.Weights.At(k)[0] = floats.Sum(shares) / count
			for j := range 2 {
				mixture.Components.Mean.At(k)[j] = stat.Mean(mat.Col(nil, j, points), shares)
			}
			var cov mat.SymDense
			stat.CovarianceMatrix(&cov, points, shares)
			mixture.Components.Cov.Dense(k).Copy(&cov)
		}
	}
	for k := range components {
		fmt.Printf("weight %.2f, mean %.2f, covariance %.2f\n", mixture.Weights.At(k)[0], mixture.Components.Mean.At(k), mixture.Components.Cov.At(k))
	}

	// A point is scored on the coordinates that it has.
	check(gaussian.Score(ctx, eng, &scores, mixture, engine.SharedVector([]float64{math.NaN(), 3.5}), gaussian.WithResponsibilities()))
	fmt.Printf("(?, 3.5) has the log density %.2f, and the responsibilities %.2f\n", scores.LogSumExp.At(0)[0], scores.Responsibility.At(0))
	// Output:
	// weight 0.70, mean [0.99 1.00], covariance [1.01 -0.01 -0.01 1.01]
	// weight 0.30, mean [4.02 3.03], covariance [0.95 0.94 0.94 1.18]
	// (?, 3.5) has the log density -2.19, and the responsibilities [0.11 0.89]
}
