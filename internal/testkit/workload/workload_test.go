package workload

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

func generate(t *testing.T, row string, count int) *Problem {
	t.Helper()
	tasks, err := Tasks(row)
	require.NoError(t, err)
	p, err := tasks[0].Generate(t.Context(), count)
	require.NoError(t, err)
	return p
}

func solved(t *testing.T, p *Problem, element program.Element, resident bool) (Solver, Answer) {
	t.Helper()
	solver, err := p.Bind(cpu.New(), element, resident)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, solver.Close()) })
	require.NoError(t, solver.Run(t.Context()))
	answer, err := solver.Answer()
	require.NoError(t, err)
	return solver, answer
}

// The engine is held to the dense definitions elsewhere, so this also proves each gonum loop.
func TestEveryOperationAgreesWithItsReference(t *testing.T) {
	for _, op := range Operations {
		t.Run(op.Name, func(t *testing.T) {
			p := generate(t, op.Name, 37)
			for _, element := range []program.Element{program.Float64, program.Float32} {
				_, answer := solved(t, p, element, element == program.Float32)
				worst, err := p.Check(t.Context(), answer, element)
				require.NoError(t, err)
				assert.Less(t, worst, 1000*element.Epsilon())
			}
		})
	}
}

func TestAnyWrongNumberIsCaught(t *testing.T) {
	p := generate(t, "update:3x2", 100)
	assert.Subset(t, p.Checked, []int{0, 99})
	_, right := solved(t, p, program.Float64, false)
	for name, values := range right {
		last := len(values) - 1
		for _, spoilt := range [][]float64{
			append(slices.Clone(values[:last]), values[last]+1e-7), append(slices.Clone(values[:last]), math.NaN()), values[:last], nil,
		} {
			wrong := maps.Clone(right)
			wrong[name] = spoilt
			_, err := p.Check(t.Context(), wrong, program.Float64)
			assert.ErrorIs(t, err, ErrWrong, name)
		}
	}
}

func TestAnAnswerCountsOnce(t *testing.T) {
	p := generate(t, "solve:3", 5)
	bound, _ := solved(t, p, program.Float64, false)
	for _, solver := range []Solver{bound, p.Looping(2)} {
		require.NoError(t, solver.Run(t.Context()))
		for _, want := range []error{nil, ErrWrong} {
			answer, err := solver.Answer()
			require.NoError(t, err)
			_, err = p.Check(t.Context(), answer, program.Float64)
			assert.ErrorIs(t, err, want)
		}
	}
}

func TestBatchesOfAnySizeStartAlike(t *testing.T) {
	exact, inducing := generate(t, "gp:6x2", 2), generate(t, "gp-inducing:6x2", 5)
	for i, a := range exact.Operands {
		assert.Equal(t, a.Data, inducing.Operands[i].Data[:len(a.Data)], a.Name)
	}
	assert.NotEqual(t, exact.Operands[0].At(0), exact.Operands[0].At(1))
}

func TestCostsFollowThePath(t *testing.T) {
	const n, m, count = 512, 16, 3
	for path, leading := range map[engine.Path]float64{engine.Dense: n*n*n/3 + n*n*m, engine.LowRank: n * m * m} {
		p, err := Task{Woodbury, Size{n, m}, path}.Generate(t.Context(), count)
		require.NoError(t, err)
		assert.InDelta(t, 1.4, p.Flops()/count/leading, 0.4, path)
		assert.InEpsilon(t, 4*count*n*(m+3), p.Bytes(program.Float32), 0.01)
		solver, _ := solved(t, p, program.Float64, false)
		assert.Equal(t, path, solver.Path())
	}
}

func TestRows(t *testing.T) {
	tasks, err := Tasks("solve:7", "woodbury:100x3", "update", "ei")
	require.NoError(t, err)
	var rows []string
	for _, task := range tasks {
		rows = append(rows, task.String())
	}
	assert.Equal(t, []string{"solve:7", "woodbury:100x3", "update:4x2", "update:32x16", "ei"}, rows)

	for row, message := range map[string]string{
		"slove": "no operation", "solve:": "such as solve:4", "solve:0": "such as", "solve:4x4": "such as",
		"woodbury:9": "such as woodbury:64x4", "woodbury:1x2x3": "such as", "ei:3": "takes no size",
	} {
		_, err := Tasks(row)
		assert.ErrorContains(t, err, message, row)
	}
}

func TestAProblemBeyondMemoryIsRefused(t *testing.T) {
	_, err := Task{Operation: Woodbury, Size: Size{math.MaxInt32, math.MaxInt32}}.Generate(t.Context(), math.MaxInt32)
	assert.ErrorIs(t, err, engine.ErrTooLarge)
}
