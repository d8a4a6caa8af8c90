package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

const seriesCount = 1000

// A problem is what a filter takes.
type problem struct {
	name   string
	prior  gaussian.Normal[float64]
	model  gaussian.StateSpace[float64]
	series batch
	start  engine.Option
}

// random returns a matrix for each series, of normal draws plus a multiple of the identity.
func random(r *rand.Rand, rows, cols int, diagonal, deviation float64) batch {
	data := make([]float64, seriesCount*rows*cols)
	for at := range data {
		if data[at] = deviation * r.NormFloat64(); at/cols%rows == at%cols {
			data[at] += diagonal
		}
	}
	return engine.Matrices(data, seriesCount, rows, cols)
}

// dense gives each series of 200 steps a model of its own.
func dense(n, k int) problem {
	r := rand.New(rand.NewPCG(1, 2))
	sensors := gaussian.Linear[float64]{H: random(r, k, n, 0, 1), R: random(r, k, k, 1, 0.05)}
	return problem{
		name:   fmt.Sprintf("dense %d×%d", n, k),
		prior:  gaussian.Normal[float64]{Mean: random(r, n, 1, 0, 1), Cov: random(r, n, n, 1, 0.05)},
		model:  gaussian.StateSpace[float64]{F: random(r, n, n, 0.7, 0.05), Q: random(r, n, n, 1, 0.05), Sensors: sensors},
		series: random(r, 200, k, 0, 1),
	}
}

// seasonal has a level, a slope and n − 2 seasonal effects, from a diffuse start. Each series of 120 steps has its own variances.
func seasonal(n int) problem {
	r, f, h := rand.New(rand.NewPCG(1, 3)), make([]float64, n*n), make([]float64, n)
	f[0], f[1], f[n+1], h[0], h[2] = 1, 1, 1, 1, 1
	for i := 2; i < n; i++ {
		if f[2*n+i] = -1; i > 2 {
			f[i*n+i-1] = 1
		}
	}
	q := random(r, n, n, 0, 0)
	for member := range seriesCount {
		q.At(member)[0], q.At(member)[n+1], q.At(member)[2*n+2] = 0.3*r.Float64(), 0.001*r.Float64(), 0.05*r.Float64()
	}
	sensors := gaussian.Linear[float64]{H: engine.SharedMatrix(h, 1, n), RDiag: random(r, 1, 1, 1, 0.1)}
	return problem{
		name:   fmt.Sprintf("diffuse seasonal %d×1", n),
		prior:  gaussian.Normal[float64]{Mean: engine.SharedVector(make([]float64, n)), Cov: engine.SharedMatrix(make([]float64, n*n), n, n)},
		model:  gaussian.StateSpace[float64]{F: engine.SharedMatrix(f, n, n), Q: q, Sensors: sensors},
		series: random(r, 120, 1, 0, 1),
		start:  gaussian.WithDiffuse(engine.SharedScalar(1.0)),
	}
}

// passes times the three operations, each of which writes every step's mean and covariance.
func passes(e *engine.Engine[float64], p problem) {
	const rounds = 7
	var out gaussian.Slopes[float64]
	var filter, smooth, gradient []float64
	for range 1 + rounds {
		filter = append(filter, seconds(func() error { return gaussian.Filter(ctx, e, &out.Posterior, p.prior, p.model, p.series, p.start) }))
		smooth = append(smooth, seconds(func() error { return gaussian.Smooth(ctx, e, &out.Posterior, p.prior, p.model, p.series, p.start) }))
		gradient = append(gradient, seconds(func() error { return gaussian.Gradient(ctx, e, &out, p.prior, p.model, p.series, p.start) }))
	}
	steps, _ := p.series.Dims()
	fmt.Printf("%s: filter %.0f ns a step; smooth takes %s times that, the gradient %s\n",
		p.name, 1e9*median(filter[1:])/seriesCount/float64(steps), ratio(smooth[1:], filter[1:]), ratio(gradient[1:], filter[1:]))
}
