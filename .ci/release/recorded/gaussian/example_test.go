package gaussian_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// column reads one column of a table in the folder examples.
func column(name string, index int) (values []float64) {
	file, err := os.Open("../examples/" + name)
	check(err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	check(err)
	for _, row := range rows[1:] {
		value, err := strconv.ParseFloat(row[index], 64)
		check(err)
		values = append(values, value)
	}
	return values
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Three members share a prior, and each has seen different entries.
func Example() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	prior := gaussian.Normal[float64]{
		Mean: engine.SharedVector([]float64{0, 0}),
		Cov:  engine.SharedMatrix([]float64{2, 1, 1, 3}, 2, 2),
	}
	gap := math.NaN()
	y := engine.Vectors([]float64{gap, gap, gap, 3, 1, gap}, 3, 2)

	var post gaussian.Posterior[float64]
	check(gaussian.Condition(context.Background(), eng, &post, prior, y))
	for member := range 3 {
		fmt.Printf("mean %.2f, covariance %.2f\n", post.Mean.At(member), post.Cov.At(member))
	}
	// Output:
	// mean [0.00 0.00], covariance [2.00 1.00 1.00 3.00]
	// mean [1.00 3.00], covariance [1.67 0.00 0.00 0.00]
	// mean [1.00 0.50], covariance [0.00 0.00 0.00 2.50]
}

// The level of the Nile as a random walk, from a prior that knows nothing.
func ExampleFilter() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	flow, number := column("nile.csv", 1), engine.SharedScalar[float64]
	vague := gaussian.Normal[float64]{Mean: number(0), Cov: number(1e18)}
	level := gaussian.StateSpace[float64]{
		F: number(1), Q: number(1469.1),
		Sensors: gaussian.Linear[float64]{H: number(1), R: number(15099)},
	}

	var post gaussian.Posterior[float64]
	check(gaussian.Filter(context.Background(), eng, &post, vague, level, engine.SharedVector(flow)))
	means, variances := post.Mean.Data(), post.Cov.Data()
	fmt.Printf("1871: mean %.4f, variance %.3f\n", means[0], variances[0])
	fmt.Printf("1970: mean %.4f, variance %.3f\n", means[99], variances[99])
	// Output:
	// 1871: mean 1120.0000, variance 15099.000
	// 1970: mean 798.3703, variance 4032.158
}

// Bayesian linear regression of investment on market value and capital. Weight space factors
// a 3×3 matrix and function space a 220×220 one, and they predict the same.
func ExampleUpdate() {
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	invest, value, capital := column("grunfeld.csv", 2), column("grunfeld.csv", 3), column("grunfeld.csv", 4)
	var features []float64
	for i := range invest {
		features = append(features, 1, value[i], capital[i])
	}
	weights := gaussian.Normal[float64]{
		Mean: engine.SharedVector([]float64{0, 0, 0}),
		Cov:  engine.SharedMatrix([]float64{1e4, 0, 0, 0, 0.1, 0, 0, 0, 0.1}, 3, 3),
	}
	noise := engine.SharedScalar(90.0 * 90)
	firms := gaussian.Linear[float64]{H: engine.SharedMatrix(features, len(invest), 3), RDiag: noise}
	newFirm := gaussian.Linear[float64]{H: engine.SharedMatrix([]float64{1, 2000, 300}, 1, 3), RDiag: noise}

	for _, path := range []engine.Path{engine.LowRank, engine.Dense} {
		var post gaussian.Posterior[float64]
		var y gaussian.Prediction[float64]
		check(gaussian.Update(ctx, eng, &post, weights, firms, engine.SharedVector(invest), engine.WithPath(path)))
		check(gaussian.Predict(ctx, eng, &y, post.Normal, newFirm))
		fmt.Printf("%-7v %.4f ± %.4f\n", post.Path, y.Mean.Data()[0], math.Sqrt(y.Cov.Data()[0]))
	}
	// Output:
	// lowrank 259.0589 ± 90.3486
	// dense   259.0589 ± 90.3486
}

// Thompson sampling over 1,000 arms, each a member with its own belief about its payout. Every
// round draws from all beliefs and pulls the ten best arms; the others observe nothing.
func ExampleSample() {
	const arms, pulls = 1000, 10
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	world := rand.New(rand.NewPCG(1, 2))
	truth := make([]float64, arms)
	for arm := range truth {
		truth[arm] = world.NormFloat64()
	}
	belief := gaussian.Posterior[float64]{Normal: gaussian.Normal[float64]{
		Mean: engine.Scalars(make([]float64, arms)), Cov: engine.SharedScalar(1.0),
	}}
	payout := gaussian.Linear[float64]{H: engine.SharedScalar(1.0), RDiag: engine.SharedScalar(0.25)}

	var draws gaussian.Draws[float64]
	for round := range uint64(200) {
		check(gaussian.Sample(ctx, eng, &draws, belief.Normal, 1, round))
		bar := slices.Sorted(slices.Values(draws.X.Data()))[arms-pulls]
		rewards := slices.Repeat([]float64{math.NaN()}, arms)
		for arm, draw := range draws.X.Data() {
			if draw >= bar {
				rewards[arm] = truth[arm] + world.NormFloat64()/2
			}
		}
		check(gaussian.Update(ctx, eng, &belief, belief.Normal, payout, engine.Scalars(rewards)))
	}
	means := belief.Mean.Data()
	favourite := slices.Index(means, slices.Max(means))
	fmt.Printf("the favourite pays %.2f, and the best arm %.2f\n", truth[favourite], slices.Max(truth))
	// Output:
	// the favourite pays 2.96, and the best arm 2.96
}

// Uncertainty is worth something to one who may choose the better of two options.
func ExampleMax() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	zero, one := engine.SharedScalar(0.0), engine.SharedScalar(1.0)
	options := gaussian.Pair[float64]{MeanA: zero, MeanB: zero, VarA: one, VarB: engine.Scalars([]float64{1, 0.25})}

	var better gaussian.Maximum[float64]
	check(gaussian.Max(context.Background(), eng, &better, options))
	fmt.Printf("%.6f\n", better.Mean.Data())
	// Output: [0.564190 0.446031]
}
