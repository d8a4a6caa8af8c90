package cuda

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// scalarOnly fails a test unless each member gets a thread and unrolled code.
type scalarOnly struct {
	*backend
	t *testing.T
}

func (s scalarOnly) Compile(p *program.Program) (run.Plan, error) {
	compiled, err := s.backend.Compile(p)
	require.NoError(s.t, err)
	require.Contains(s.t, compiled.(*plan).member.fused.Source, "scalar.cuh")
	return compiled, nil
}

// backwards runs the outermost loops of each program from their last turn.
type backwards struct{ run.Backend }

func (b backwards) Compile(p *program.Program) (run.Plan, error) {
	for _, loop := range p.Member {
		program.Walk(loop.Body, func(s *program.Step) {
			s.Views(func(v *program.View) {
				move := v.Moves[0]
				v.Origin = program.Point{Row: v.Origin.Row + (loop.Count-1)*move.Row, Col: v.Origin.Col + (loop.Count-1)*move.Col}
				v.Moves[0] = program.Point{Row: -move.Row, Col: -move.Col}
			})
		})
	}
	return b.Backend.Compile(p)
}

// bothAnswers runs a program from y to x on gonum, and with a thread for each member.
func bothAnswers[T engine.Float](t *testing.T, y run.Batch[T], reverse bool, write run.Stage) (want, got []T) {
	answer := func(backend run.Backend) []T {
		if reverse {
			backend = backwards{backend}
		}
		var out engine.Result[T]
		call := run.Begin(engine.New[T](backend), "scalar")
		call.Settings.FirstMember = 1000
		call.Read(run.In("y", "t,m", run.Required, y))
		require.NoError(t, run.Single(t.Context(), &out, call, func(run.Choices) []run.Route { return run.Stages(write) }))
		return out.X.Data()
	}
	return answer(cpu.Gonum()), answer(scalarOnly{newBackend(t, WithRoute(Fused)), t})
}

// The series are too long to unroll, and end within a tile. The last warp is part empty.
func TestSeriesPassThroughTiles(t *testing.T) {
	const count, length, width = 70, 45, 3
	decay := func(state, reading program.Value) program.Value {
		state.Set(state.Scale(0.5).Add(reading).Sub(reading.Greatest()))
		return state
	}
	values := make([]float32, count*length*width)
	for i := range values {
		values[i] = float32(i * i % 23)
	}
	for name, write := range map[string]func(b *program.Builder, y, x, state program.Value){
		"a row at a time": func(b *program.Builder, y, x, state program.Value) {
			b.Loop(length, func(i program.Span) { x.Rows(i).Set(decay(state, y.Rows(i))) })
		},
		"overlapping reads and writes": func(b *program.Builder, y, x, state program.Value) {
			b.Loop(length-1, func(i program.Span) {
				x.Rows(i).Set(decay(state, y.Rows(i).Add(y.Rows(i.Shifted(1)))))
				x.Rows(i.Shifted(1)).Set(state.Neg())
			})
		},
		"by columns, in two loops": func(b *program.Builder, y, x, state program.Value) {
			b.Loop(width, func(j program.Span) {
				b.Loop(length, func(i program.Span) { x.Block(i, j).Set(decay(state, y.Block(i, j)).Sum()) })
			})
		},
		"a remembered series": func(b *program.Builder, y, x, state program.Value) {
			history := b.Zeros(length, width)
			b.Loop(length, func(i program.Span) { history.Rows(i).Set(decay(state, y.Rows(i))) })
			b.Loop(length, func(i program.Span) { x.Rows(i).Set(decay(state, history.Rows(i))) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			onCard(t)
			for _, reverse := range []bool{false, true} {
				want, got := bothAnswers(t, run.OnHost(values, run.Layout{Count: count, Rows: length, Cols: width}), reverse, func(b *program.Builder) {
					write(b, b.Matrix("y"), b.Result("x", length, width), b.Zeros(1, width))
				})
				assert.InDeltaSlice(t, want, got, 1000*program.Float32.Epsilon())
			}
		})
	}
}

func TestAThreadDrawsForItsOwnMember(t *testing.T) {
	onCard(t)
	want, got := bothAnswers(t, run.OnHost(make([]float64, 70), run.Layout{Count: 70, Rows: 1, Cols: 1}), false, func(b *program.Builder) {
		b.Output("x", b.Normal(3, 1).Add(b.Matrix("y")))
	})
	assert.InDeltaSlice(t, want, got, 1e-14)
}

func TestLogarithmsOfProducts(t *testing.T) {
	logarithmsOfProducts[float64](t, math.SmallestNonzeroFloat64, math.MaxFloat64)
	logarithmsOfProducts[float32](t, math.SmallestNonzeroFloat32, math.MaxFloat32)
}

func logarithmsOfProducts[T engine.Float](t *testing.T, least, greatest T) {
	onCard(t)
	epsilon := program.ElementOf[T]().Epsilon()
	pairs := []T{3 * least, -least, greatest, greatest, greatest, 5 * least, 1 - T(epsilon), 1, -1.5, 1.5, 0, 2, T(math.Inf(-1)), 2, T(math.NaN()), 2}
	_, got := bothAnswers(t, run.OnHost(pairs, run.Layout{Count: len(pairs) / 2, Rows: 2, Cols: 1}), false, func(b *program.Builder) {
		b.OutputUnchecked("x", b.Matrix("y").SumLog())
	})
	log := func(x T) float64 { // math.Log is inexact for subnormals on some processors
		fraction, power := math.Frexp(math.Abs(float64(x)))
		return math.Log(2*fraction) + float64(power-1)*math.Ln2
	}
	for i := range 3 {
		assert.InEpsilon(t, log(pairs[2*i])+log(pairs[2*i+1]), got[i], 100*epsilon)
	}
	assert.InEpsilon(t, math.Log1p(-epsilon), got[3], 4*epsilon)
	assert.InEpsilon(t, math.Log(2.25), got[4], 4*epsilon)
	assert.Equal(t, []T{T(math.Inf(-1)), T(math.Inf(1))}, got[5:7])
	assert.True(t, math.IsNaN(float64(got[7])))
}
