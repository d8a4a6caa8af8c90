package program_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/reference"
)

// build makes a program of the n×n input a and the column y, with the one output x.
func build(n int, sharedA bool, write func(a, y program.Value) program.Value) *program.Program {
	signature := program.Signature{
		Inputs:  []program.Operand{{Name: "a", Rows: n, Cols: n, Shared: sharedA}, {Name: "y", Rows: n, Cols: 1}},
		Outputs: []string{"x"},
	}
	return program.Build("test", signature, func(b *program.Builder) { b.Output("x", write(b.Matrix("a"), b.Matrix("y"))) })
}

func ops(steps []program.Step) (all []program.Op) {
	program.Walk(steps, func(s *program.Step) { all = append(all, s.Op) })
	return all
}

func solve(a, y program.Value) program.Value { return a.AsSymmetric().Cholesky().Solve(y) }

func TestASharedMatrixIsFactoredOnce(t *testing.T) {
	p := build(30, true, solve)
	assert.Equal(t, []program.Op{program.Copy, program.Cholesky, program.Check, program.Check}, ops(p.Shared))
	assert.Equal(t, []program.Op{program.Copy, program.Solve, program.Solve, program.Copy}, ops(p.Member))
	assert.InEpsilon(t, 30*30*30/3+1000*2*30*30, p.Flops(1000), 0.05)
	assert.InDelta(t, 8*(30*30+1000*2*30), p.Bytes(1000), 0)
}

func TestFetchingASolveCopiesEachOperandOnce(t *testing.T) {
	want := []program.Op{program.Copy, program.Cholesky, program.Check, program.Check, program.Copy, program.Solve, program.Solve, program.Copy}
	assert.Equal(t, want, ops(build(30, false, solve).WithFetches(1000).Member))
}

func TestUnusedStepsAreDroppedButNotTheirChecks(t *testing.T) {
	p := build(3, false, func(a, y program.Value) program.Value {
		solve(a, y)
		return y
	})
	assert.Equal(t, []program.Op{program.Copy, program.Cholesky, program.Check, program.Check, program.Copy}, ops(p.Member))
}

func TestAChainOfResultsReusesItsWorkspace(t *testing.T) {
	p := build(10, false, func(a, _ program.Value) program.Value {
		for range 20 {
			a = a.Times(a)
		}
		return a
	})
	_, member := p.Arrange(func(buffer int) int { return p.Buffers[buffer].Size() })
	assert.Equal(t, 2*10*10, member.Size)
}

func TestAReductionOfOneEntryOutlivesItsVariable(t *testing.T) {
	p := build(1, false, func(a, y program.Value) program.Value {
		variable := a.Clone()
		before := variable.Greatest()
		variable.Set(y)
		return before
	})
	_, outputs := reference.Start(p, [][]float64{{3}, {5}}, 0).Run(0)
	assert.InDelta(t, 3, outputs[0][0].X, 0)
}

// The covariance of a random walk, min(i, j), has the second difference for its inverse.
func TestTheDiagonalOfAnInverseSpansItsBlocks(t *testing.T) {
	for _, n := range []int{1, 8, 9, 70} {
		p := build(n, false, func(a, _ program.Value) program.Value { return a.AsSymmetric().Cholesky().InverseDiagonal() })
		walk := make([]float64, n*n)
		for i := range walk {
			walk[i] = float64(1 + min(i/n, i%n))
		}
		_, outputs := reference.Start(p, [][]float64{walk, make([]float64, n)}, 0).Run(0)
		var got []float64
		for _, entry := range outputs[0] {
			got = append(got, entry.X)
		}
		assert.Equal(t, append(slices.Repeat([]float64{2}, n-1), 1), got)
	}
}

func TestMisfittingShapesAreAFaultInTheProgram(t *testing.T) {
	for name, write := range map[string]func(a, y program.Value){
		"product":          func(a, y program.Value) { y.Times(a) },
		"sum":              func(a, y program.Value) { a.Add(y.Rows(program.Range(0, 2))) },
		"block":            func(a, _ program.Value) { a.Rows(program.Range(2, 4)) },
		"setting an input": func(a, y program.Value) { a.Set(y) },
		"aliased product":  func(a, _ program.Value) { v := a.Clone(); v.AddProduct(v, a) },
		"aliased weights":  func(a, _ program.Value) { v := a.Clone(); v.AddProduct(a, a, v.Diagonal()) },
	} {
		assert.Panics(t, func() {
			build(3, false, func(a, y program.Value) program.Value { write(a, y); return y })
		}, name)
	}
}

// The known answers are those that Salmon and others publish with Random123.
func TestPhiloxGivesItsKnownAnswers(t *testing.T) {
	assert.Equal(t, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, program.Philox([4]uint32{}, 0))
	assert.Equal(t, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		program.Philox([4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0_a4093822))
}

func TestEveryArgumentChangesADraw(t *testing.T) {
	draws := []float64{
		program.Draw(0, 0, 0, 0), program.Draw(1, 0, 0, 0), program.Draw(1<<32, 0, 0, 0),
		program.Draw(0, 1, 0, 0), program.Draw(0, 1<<32, 0, 0), program.Draw(0, 0, 1, 0),
		program.Draw(0, 0, 0, 1), program.Draw(0, 0, 0, 1<<32),
	}
	slices.Sort(draws)
	require.Len(t, slices.Compact(draws), 8)
}
