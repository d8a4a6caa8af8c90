package store_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/store"
)

const (
	arms, features = 20, 3
	slate          = 2 // how many arms a visitor is shown
	noise          = 0.25
)

// A bandit is all that must outlast the program. An arm's reward is its weights times a visitor's features, plus noise.
type bandit struct {
	Weights gaussian.Normal[float64] // a member for each arm
	Round   uint64
}

// restore loads the bandit, or starts one that knows nothing.
func restore(ctx context.Context, path string) (b bandit) {
	err := store.Load(ctx, path, &b)
	if errors.Is(err, fs.ErrNotExist) {
		identity := []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}
		b.Weights.Mean = engine.Vectors(make([]float64, arms*features), arms, features)
		b.Weights.Cov = engine.Matrices(slices.Repeat(identity, arms), arms, features, features)
		return b
	}
	check(err)
	return b
}

// serve plays some rounds by Thompson sampling, and returns the mean regret.
func (b *bandit) serve(ctx context.Context, eng *engine.Engine[float64], truth engine.Batch[float64], rounds int) (regret float64) {
	var draws gaussian.Draws[float64]
	var shown gaussian.Posterior[float64]
	for range rounds {
		b.Round++
		world := rand.New(rand.NewPCG(b.Round, 0))
		visitor := []float64{1, world.NormFloat64(), world.NormFloat64()}

		// Draw each arm's weights, and show the arms that are best under the draw.
		check(gaussian.Sample(ctx, eng, &draws, b.Weights, 1, b.Round))
		chosen, rewards := best(draws.X, visitor), make([]float64, slate)
		for i, ideal := range best(truth, visitor) {
			expected := floats.Dot(truth.At(chosen[i]), visitor)
			rewards[i] = expected + 0.5*world.NormFloat64()
			regret += floats.Dot(truth.At(ideal), visitor) - expected
		}

		// Update those arms in place. The others are not touched.
		shown.Normal = b.Weights.Select(chosen)
		model := gaussian.Linear[float64]{H: engine.SharedMatrix(visitor, 1, features), RDiag: engine.SharedScalar(noise)}
		check(gaussian.Update(ctx, eng, &shown, shown.Normal, model, engine.Scalars(rewards)))
	}
	return regret / float64(rounds)
}

// best returns the slate of arms whose weights promise most.
func best(weights engine.Batch[float64], visitor []float64) []int {
	promises, order := make([]float64, arms), make([]int, arms)
	for arm := range arms {
		promises[arm] = -floats.Dot(weights.At(arm), visitor)
	}
	floats.Argsort(promises, order)
	return order[:slate]
}

// A Thompson-sampling bandit is stopped and restored twice, and ends exactly where one that never stopped does.
func Example_bandit() {
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()
	folder, err := os.MkdirTemp("", "bandit")
	check(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "bandit.npz")

	random, hidden := rand.New(rand.NewPCG(0, 0)), make([]float64, arms*features)
	for i := range hidden {
		hidden[i] = random.NormFloat64()
	}
	truth := engine.Vectors(hidden, arms, features)

	unbroken := restore(ctx, path)
	unbroken.serve(ctx, eng, truth, 600)

	for range 3 {
		b := restore(ctx, path)
		regret := b.serve(ctx, eng, truth, 200)
		check(store.Save(ctx, path, b))
		fmt.Printf("up to round %d: regret %.2f a round\n", b.Round, regret)
	}
	fmt.Println("as if never stopped:", slices.Equal(restore(ctx, path).Weights.Mean.Data(), unbroken.Weights.Mean.Data()))
	// Output:
	// up to round 200: regret 0.99 a round
	// up to round 400: regret 0.06 a round
	// up to round 600: regret 0.02 a round
	// as if never stopped: true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
