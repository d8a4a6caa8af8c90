// Package selftest compares a backend with gonum on a few small problems.
package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// ErrWrong is wrapped by the error for a backend that ran, and gave a wrong answer.
var ErrWrong = errors.New("a wrong answer")

// Disagreement returns the largest difference between a backend's answers and gonum's, which are
// of the order of 1, or an error if rounding cannot explain it. It closes the backend.
func Disagreement[T engine.Float](ctx context.Context, backend engine.Backend) (worst float64, err error) {
	const roundings = 1000
	got, err := answers[T](ctx, backend)
	if err != nil {
		return 0, err
	}
	want, err := answers[T](ctx, cpu.Gonum())
	if err != nil {
		return 0, err
	}
	for i := range want {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	if limit := roundings * program.ElementOf[T]().Epsilon(); !(worst <= limit) {
		return 0, fmt.Errorf("%w: differs from gonum by %.0e in %T, and may by %.0e", ErrWrong, worst, T(0), limit)
	}
	return worst, nil
}

// answers solves fixed, well-conditioned problems by Cholesky, LU and Woodbury, of sizes that
// reach different kernels. They run side by side, since a GPU spends its time compiling them.
func answers[T engine.Float](ctx context.Context, backend engine.Backend) ([]T, error) {
	const count = 37
	random := rand.New(rand.NewPCG(1, 2))
	sample := func(rows, cols int, diagonal T) engine.Batch[T] {
		values := make([]T, count*rows*cols)
		for i := range values {
			if values[i] = T(random.Float64()-0.5) / 4; i%(rows*cols)%(cols+1) == 0 {
				values[i] += diagonal
			}
		}
		return engine.Matrices(values, count, rows, cols)
	}
	definite, general, y := sample(13, 13, 2), sample(13, 13, 2), sample(13, 1, 1)
	sum, short := engine.LowRankSum[T]{ZDiag: engine.SharedScalar[T](1), U: sample(5, 2, 1)}, sample(5, 1, 1)

	e := engine.New[T](backend)
	var (
		out   [3]engine.Solution[T]
		errs  [3]error
		group sync.WaitGroup
	)
	group.Go(func() { errs[0] = e.Solve(ctx, &out[0], definite, y) })
	group.Go(func() { errs[1] = e.SolveGeneral(ctx, &out[1], general, y) })
	group.Go(func() { errs[2] = e.Woodbury(ctx, &out[2], sum, short, engine.WithPath(engine.LowRank)) })
	group.Wait()
	err := cmp.Or(cmp.Or(errs[:]...), e.Close())
	if _, refused := errors.AsType[*engine.BatchError](err); refused {
		return nil, fmt.Errorf("%w: %w", ErrWrong, err)
	}
	var numbers []T
	for _, solution := range out {
		if solution.Redone > 0 && err == nil { // a careful stage would hide a wrong fast one
			err = fmt.Errorf("%w: %d sound members were flagged", ErrWrong, solution.Redone)
		}
		numbers = slices.Concat(numbers, solution.X.Data(), solution.LogDet.Data())
	}
	return numbers, err
}
