package run_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/testkit/conformance"
)

type batch = run.Batch[float64]

func scalars(data ...float64) batch {
	return run.OnHost(data, run.Layout{Count: len(data), Rows: 1, Cols: 1})
}

// A ladder is an operation whose stage i writes i + a/10 twice, and fails a member whose a is over i.
type ladder struct {
	x, twin batch
	status  []program.Status
	redone  int
}

func (l *ladder) run(ctx context.Context, r *run.Runner[float64], a batch) error {
	var stages []run.Stage
	for i := range 3 {
		stages = append(stages, func(b *program.Builder) {
			a := b.Matrix("a")
			a.RequireAtMost(float64(i), []program.Status{program.Inaccurate, program.NotPositiveDefinite, program.Singular}[i])
			x := a.Div(b.Const(10)).Add(b.Const(float64(i)))
			b.Output("x", x)
			b.Output("twin", x)
		})
	}
	call := run.BeginWith(r, "ladder", []engine.Option{})
	call.Read(run.In("a", "n,m", run.Required, a))
	call.Write(run.Out("x", &l.x), run.Out("twin", &l.twin))
	call.Status, call.Redone = &l.status, &l.redone
	return call.Run(ctx, func(run.Choices) []run.Route { return run.Stages(stages...) })
}

func TestEachMemberStopsAtTheFirstStageThatAcceptsIt(t *testing.T) {
	var l ladder
	err := l.run(t.Context(), run.New[float64](newDevice()), scalars(2, 0, 3, math.NaN(), 1))
	require.EqualError(t, err, "2 of 5 members failed: singular (member 2); not finite (member 3)")
	assert.Equal(t, "[2.2 0 NaN NaN 1.1]", fmt.Sprint(l.x.Host()))
	assert.Equal(t, 3, l.redone, "all but the one that passed and the one that is not finite")
}

func TestARedoThatDoesNotFitIsInaccurate(t *testing.T) {
	d := newDevice()
	d.refuse = func(p *program.Program) (err error) {
		program.Walk(p.Member, func(s *program.Step) {
			if s.Status == program.Singular {
				err = run.ErrTooLarge
			}
		})
		return err
	}
	var l ladder
	require.EqualError(t, l.run(t.Context(), run.New[float64](d), scalars(0, 1, 2)), "1 of 3 members failed: inaccurate (member 2)")
	assert.Equal(t, "[0 1.1 NaN]", fmt.Sprint(l.x.Host()))
}

func TestAFailedCompilationIsReportedAndTriedAgain(t *testing.T) {
	d, broken := newDevice(), errors.New("broken")
	d.refuse = func(*program.Program) error { return broken }
	r, l := run.New[float64](d), ladder{}
	require.ErrorIs(t, l.run(t.Context(), r, scalars(0)), broken)
	d.refuse = nil
	require.NoError(t, l.run(t.Context(), r, scalars(0)))
}

func TestPlansAreCachedByShapeAndNotByCount(t *testing.T) {
	d := newDevice()
	r, l := run.New[float64](d), ladder{}
	for i, use := range []struct {
		layout   run.Layout
		compiled int64
	}{
		{run.Layout{Count: 1, Rows: 2, Cols: 3}, 1},
		{run.Layout{Count: 9, Rows: 2, Cols: 3}, 1},
		{run.Layout{Count: 1, Rows: 3, Cols: 2}, 2},
		{run.Layout{Count: 1, Rows: 2, Cols: 3, Shared: true}, 3},
		{run.Layout{Count: 0, Rows: 7, Cols: 7}, 3},
	} {
		data := make([]float64, use.layout.Count*use.layout.Rows*use.layout.Cols)
		require.NoError(t, l.run(t.Context(), r, run.OnHost(data, use.layout)))
		assert.Equal(t, use.compiled, d.compiled.Load(), "after use %d", i)
	}
}

func TestAFailedMemberKeepsTheReasonThatItCameWith(t *testing.T) {
	r, l := run.New[float64](newDevice()), ladder{}
	require.Error(t, l.run(t.Context(), r, scalars(0, 3)))
	for range 2 {
		require.EqualError(t, l.run(t.Context(), r, l.x), "1 of 2 members failed: singular (member 1)")
	}
}

func TestResultsFollowTheirInputsAndLeakNothing(t *testing.T) {
	d := newDevice()
	r, l := run.New[float64](d), ladder{}
	a, err := r.Upload(scalars(1, 0))
	require.NoError(t, err)
	require.NoError(t, l.run(t.Context(), r, a))
	first := l.x.Storage()
	require.NotNil(t, first)

	require.NoError(t, l.twin.Close())
	l.twin = l.x
	require.NoError(t, l.run(t.Context(), r, a))
	assert.Same(t, first, l.x.Storage(), "a result is reused, though it was given twice")

	require.NoError(t, l.run(t.Context(), r, l.x))
	x, err := r.Download(l.x)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2.11, 0}, x.Host(), 1e-15)
	assert.EqualValues(t, 3, d.live.Load(), "a result that was also an input is replaced")

	require.NoError(t, l.run(t.Context(), r, scalars(0)))
	assert.Nil(t, l.x.Storage())
	require.NoError(t, a.Close())
	assert.Zero(t, d.live.Load())
}

func TestAnotherEnginesBatchIsRefused(t *testing.T) {
	a, err := run.New[float64](newDevice()).Upload(scalars(0))
	require.NoError(t, err)
	require.ErrorIs(t, new(ladder).run(t.Context(), run.New[float64](newDevice()), a), run.ErrOperand)
}

func TestANilContextIsRefused(t *testing.T) {
	var none context.Context
	err := new(ladder).run(none, run.New[float64](newDevice()), scalars(0))
	require.ErrorIs(t, err, run.ErrOperand)
	require.ErrorContains(t, err, "the context is nil")
}

func TestALongListOfFailuresIsCutShort(t *testing.T) {
	statuses := make([]program.Status, 12)
	for i := range 11 {
		statuses[i] = program.Singular
	}
	require.EqualError(t, run.Failed(statuses), "11 of 12 members failed: singular (members 0, 1, 2, 3, 4, 5, 6, 7 and 3 more)")
	require.NoError(t, run.Failed(statuses[11:]))
}

func TestADeviceConformsAndLeaksNothing(t *testing.T) {
	var opened []*device
	conformance.Run(t, func() engine.Backend {
		opened = append(opened, newDevice())
		return opened[len(opened)-1]
	}, conformance.Brief())
	for _, d := range opened {
		t.Logf("%d programs were compiled", d.compiled.Load())
		assert.Zero(t, d.live.Load())
	}
}
