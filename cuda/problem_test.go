package cuda

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// A problem is a batch of well-conditioned systems, with a symmetric a.
type problem[T engine.Float] struct{ a, y engine.Batch[T] }

func newProblem[T engine.Float](count, n int) problem[T] {
	random := rand.New(rand.NewPCG(uint64(count), uint64(n)))
	a, y := make([]T, count*n*n), make([]T, count*n)
	for row := range y {
		y[row] = T(random.Float64())
		member, i := row/n, row%n
		for j := range i {
			entry := T(random.Float64()-0.5) / T(n)
			a[row*n+j], a[(member*n+j)*n+i] = entry, entry
		}
		a[row*n+i] = T(2 + random.Float64())
	}
	return problem[T]{engine.Matrices(a, count, n, n), engine.Vectors(y, count, n)}
}

// spoiled makes member 1 indefinite, and gives the last one a NaN.
func (p problem[T]) spoiled() problem[T] {
	p.a.At(1)[0] = -1
	p.a.At(p.a.Count() - 1)[0] = T(math.NaN())
	return p
}

func (p problem[T]) uploaded(eng *engine.Engine[T]) (resident problem[T], err error) {
	if resident.a, err = eng.Upload(p.a); err == nil {
		resident.y, err = eng.Upload(p.y)
	}
	return resident, err
}

func (p problem[T]) close() error { return errors.Join(p.a.Close(), p.y.Close()) }

// An operation solves a problem in some way.
type operation[T engine.Float] func(context.Context, *engine.Engine[T], *engine.Solution[T], problem[T]) error

func definite[T engine.Float](ctx context.Context, eng *engine.Engine[T], out *engine.Solution[T], p problem[T]) error {
	return eng.Solve(ctx, out, p.a, p.y)
}

func general[T engine.Float](ctx context.Context, eng *engine.Engine[T], out *engine.Solution[T], p problem[T]) error {
	return eng.SolveGeneral(ctx, out, p.a, p.y)
}

// lowRank solves with 1 + aaᵀ.
func lowRank[T engine.Float](ctx context.Context, eng *engine.Engine[T], out *engine.Solution[T], p problem[T]) error {
	return eng.Woodbury(ctx, out, engine.LowRankSum[T]{ZDiag: engine.SharedScalar[T](1), U: p.a}, p.y, engine.WithPath(engine.LowRank))
}

// An answer is on the host. Members that failed are no error.
type answer[T engine.Float] struct {
	x      []T
	status []engine.Status
}

func (op operation[T]) answer(ctx context.Context, eng *engine.Engine[T], p problem[T]) (answer[T], error) {
	var out engine.Solution[T]
	err := op(ctx, eng, &out, p)
	if _, someFailed := errors.AsType[*engine.BatchError](err); err != nil && !someFailed {
		return answer[T]{}, errors.Join(err, out.Close())
	}
	x, err := eng.Download(out.X)
	return answer[T]{x.Data(), out.Status}, errors.Join(err, out.Close())
}

// expected is gonum's answer.
func (op operation[T]) expected(t testing.TB, p problem[T]) answer[T] {
	t.Helper()
	want, err := op.answer(t.Context(), engine.New[T](cpu.Gonum()), p)
	require.NoError(t, err)
	return want
}

func (want answer[T]) matches(t testing.TB, got answer[T]) {
	t.Helper()
	assert.Equal(t, want.status, got.status)
	assert.InDeltaSlice(t, want.x, got.x, 100*program.ElementOf[T]().Epsilon())
}

// agrees checks an engine against gonum, from the host and on resident batches.
func (op operation[T]) agrees(t testing.TB, eng *engine.Engine[T], p problem[T]) {
	t.Helper()
	want := op.expected(t, p)
	resident, err := p.uploaded(eng)
	require.NoError(t, err)
	for _, operands := range []problem[T]{p, resident} {
		got, err := op.answer(t.Context(), eng, operands)
		require.NoError(t, err)
		want.matches(t, got)
	}
	require.NoError(t, resident.close())
}

var solve operation[float64] = definite[float64]
