package workload

import (
	"math"
	"slices"

	"github.com/schur/schur/internal/testkit/loop"
)

const dimensions = 3

var regressionData = []operand{
	each("x", n, dimensions, standard), {name: "y", rows: n, cols: 1, fill: readings, stream: "x"},
	each("x_test", m, dimensions, standard),
	shared("lengthscale", 1, 1, constant(1)), shared("variance", 1, 1, constant(1)), shared("noise", 1, 1, constant(0.1)),
}

var (
	// ExactGP regresses on n points with the RBF kernel, and predicts at m.
	ExactGP = &Operation{
		Name: "gp", Sizes: []Size{{16, 1}, {128, 32}, {1024, 256}}, Loop: loop.ExactGP,
		operands: regressionData,
	}
	// InducingGP sees the same data through m inducing points.
	InducingGP = &Operation{
		Name: "gp-inducing", calls: "gp", Sizes: []Size{{128, 8}, {4096, 32}}, Loop: loop.InducingGP,
		operands: slices.Concat(regressionData, []operand{shared("inducing", m, dimensions, spreadOut)}),
	}

	processes = []*Operation{ExactGP, InducingGP}
)

// readings draws the points again, and gives a smooth function of each, plus a ripple that passes for noise.
func readings(d draw) {
	point := draw{d.PCG, 1, dimensions, make([]float64, dimensions)}
	for i := range d.data {
		standard(point)
		x := point.data
		_, ripple := math.Modf(1000 * math.Abs(x[0]))
		d.data[i] = x[0]*(1-x[0]*x[0]/6) + x[1]*x[2]/4 + ripple - 0.5
	}
}

// spreadOut fills a cube evenly, by the additive sequence of the root of x⁴ = x + 1. The cube is that
// of the data, until so many points would make their covariance ill conditioned.
func spreadOut(d draw) {
	const root, roomy = 1.2207440846057596, 32
	side := 2 * math.Sqrt(3) * math.Cbrt(max(float64(d.rows)/roomy, 1))
	for i := range d.data {
		_, place := math.Modf(0.5 + float64(i/dimensions)*math.Pow(root, -float64(1+i%dimensions)))
		d.data[i] = side * (place - 0.5)
	}
}
