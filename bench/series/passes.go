package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// passes times 1,000 series of 200 steps, each with a dense model of its own. Every step's state is written.
func passes(e *engine.Engine[float64], n, k int) {
	const count, steps, rounds = 1000, 200, 5
	r := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int, diagonal, deviation float64) batch {
		data := make([]float64, count*rows*cols)
		for at := range data {
			if data[at] = deviation * r.NormFloat64(); at/cols%rows == at%cols {
				data[at] += diagonal
			}
		}
		return engine.Matrices(data, count, rows, cols)
	}
	prior, series := gaussian.Normal[float64]{Mean: random(n, 1, 0, 1), Cov: random(n, n, 1, 0.05)}, random(steps, k, 0, 1)
	sensors := gaussian.Linear[float64]{H: random(k, n, 0, 1), R: random(k, k, 1, 0.05)}
	model := gaussian.StateSpace[float64]{F: random(n, n, 0.7, 0.05), Q: random(n, n, 1, 0.05), Sensors: sensors}
	var out gaussian.Slopes[float64]
	var post gaussian.Posterior[float64]
	var filter, smooth, gradient []float64
	for range 1 + rounds {
		filter = append(filter, seconds(func() error { return gaussian.Filter(ctx, e, &post, prior, model, series) }))
		smooth = append(smooth, seconds(func() error { return gaussian.Smooth(ctx, e, &post, prior, model, series) }))
		gradient = append(gradient, seconds(func() error { return gaussian.Gradient(ctx, e, &out, prior, model, series) }))
	}
	fmt.Printf("filter %d×%d: %.0f ns a step; smooth takes %s times that, the gradient %s\n",
		n, k, 1e9*median(filter[1:])/count/steps, ratio(smooth[1:], filter[1:]), ratio(gradient[1:], filter[1:]))
}
