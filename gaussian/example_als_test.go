package gaussian_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

type rating struct {
	user, item int
	value      float64
}

// grouped returns the ratings as compressed rows: a member for each row, which reads the table at each of its columns.
func grouped(ratings []rating, members int, place func(rating) (row, column int)) gaussian.Ragged[float64] {
	rows := make([][]rating, members)
	for _, r := range ratings {
		row, _ := place(r)
		rows[row] = append(rows[row], r)
	}
	data, values := gaussian.Ragged[float64]{Offsets: []int{0}, Noise: engine.SharedScalar(0.1)}, []float64{}
	for _, row := range rows {
		for _, r := range row {
			_, column := place(r)
			data.Columns, values = append(data.Columns, column), append(values, r.value)
		}
		data.Offsets = append(data.Offsets, len(values))
	}
	data.Values = engine.SharedVector(values)
	return data
}

// Alternating least squares factors a matrix of ratings. Each half of a sweep regresses one side on
// the other's factors, whether a member has thousands of ratings or none.
func ExampleRegress() {
	const users, items, rank = 500, 200, 3
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	random := rand.New(rand.NewPCG(1, 2))
	randomFactors := func(count int) engine.Batch[float64] {
		factors := make([]float64, count*rank)
		for i := range factors {
			factors[i] = random.NormFloat64()
		}
		return engine.Vectors(factors, count, rank)
	}
	tastes, traits, ratings := randomFactors(users), randomFactors(items), make([]rating, 22_000)
	for i := range ratings {
		u := random.Float64()
		user, item := random.IntN(1+random.IntN(users)), int(items*u*u*u) // a long tail
		ratings[i] = rating{user, item, floats.Dot(tastes.At(user), traits.At(item)) + 0.3*random.NormFloat64()}
	}
	heldOut, known := ratings[:2000], ratings[2000:]
	byUser := grouped(known, users, func(r rating) (int, int) { return r.user, r.item })
	byItem := grouped(known, items, func(r rating) (int, int) { return r.item, r.user })

	prior := gaussian.Normal[float64]{Precision: engine.SharedMatrix([]float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, rank, rank)}
	var user, item gaussian.Posterior[float64]
	item.Mean = randomFactors(items)
	for sweep := 1; sweep <= 8; sweep++ {
		byUser.Features = item.Mean
		check(gaussian.Regress(ctx, eng, &user, prior, byUser, gaussian.WithoutEvidence()))
		byItem.Features = user.Mean
		check(gaussian.Regress(ctx, eng, &item, prior, byItem, gaussian.WithoutEvidence()))

		if sweep == 1 || sweep%4 == 0 {
			squares := 0.0
			for _, r := range heldOut {
				miss := r.value - floats.Dot(user.Mean.At(r.user), item.Mean.At(r.item))
				squares += miss * miss
			}
			fmt.Printf("sweep %d: held-out error %.2f, where the noise is 0.3\n", sweep, math.Sqrt(squares/float64(len(heldOut))))
		}
	}
	// Output:
	// sweep 1: held-out error 1.58, where the noise is 0.3
	// sweep 4: held-out error 0.34, where the noise is 0.3
	// sweep 8: held-out error 0.34, where the noise is 0.3
}
