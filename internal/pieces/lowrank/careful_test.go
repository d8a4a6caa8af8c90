package lowrank_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A backend that adds 1,024 terms in one chain may err by hundreds of ε. The CPU's kernels do
// better, so the errors are put into the Gram matrix of two equal columns by hand.
func TestTheShiftOutweighsTheRoundingOfLongSums(t *testing.T) {
	t.Run("float64", func(t *testing.T) { checkShifts[float64](t, 2*(16+1024)) })
	t.Run("float32", func(t *testing.T) { checkShifts[float32](t, 2*(16+512+4)) })
}

// All errors and shifts are in units of ε.
func checkShifts[T engine.Float](t *testing.T, safe float64) {
	const small = 2 * 16
	e, epsilon := engine.New[T](cpu.New()), program.ElementOf[T]().Epsilon()
	defer func() { require.NoError(t, e.Close()) }()
	var grams []T
	for _, excess := range []float64{0, small - 4, 500, 2 * safe} {
		grams = append(grams, 1, 0, T(1+excess*epsilon), 1)
	}

	var l engine.Result[T]
	call := run.Begin(e, "skew")
	call.Read(run.In("gram", "m,m", run.Symmetric, engine.Matrices(grams, 4, 2, 2)))
	err := run.Single(t.Context(), &l, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { b.Output("x", lowrank.Skew(b.Symmetric("gram"), 1024)) })
	})
	require.EqualError(t, err, "1 of 4 members failed: inaccurate (member 3)")
	for member, shift := range []float64{small, safe, safe} {
		first := float64(l.X.At(member)[0])
		assert.InDelta(t, shift, (first*first-1)/epsilon, 4, "member %d", member)
	}
}
