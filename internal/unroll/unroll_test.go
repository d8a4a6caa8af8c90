package unroll

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/reference"
)

// build returns a program whose inputs are named a, b, … and whose outputs are what write returns.
func build(element program.Element, inputs []program.Operand, write func(b *program.Builder, in []program.Value) []program.Value) *program.Program {
	for i := range inputs {
		inputs[i].Name = string(rune('a' + i))
	}
	signature := program.Signature{Element: element, Inputs: inputs, Outputs: strings.Split("0123456789", "")}
	return program.Build("test", signature, func(b *program.Builder) {
		var in []program.Value
		for _, operand := range inputs {
			in = append(in, b.Matrix(operand.Name))
		}
		for i, v := range write(b, in) {
			b.Output(fmt.Sprint(i), v)
		}
	})
}

func shapes(dims ...int) (operands []program.Operand) {
	for ; len(dims) > 0; dims = dims[2:] {
		operands = append(operands, program.Operand{Rows: dims[0], Cols: dims[1]})
	}
	return operands
}

// draw returns one member's inputs.
func draw(operands []program.Operand, entry func(i, j int) float64) (inputs [][]float64) {
	for _, operand := range operands {
		data := make([]float64, operand.Rows*operand.Cols)
		for k := range data {
			data[k] = float64(float32(entry(k/operand.Cols, k%operand.Cols)))
		}
		inputs = append(inputs, data)
	}
	return inputs
}

// requireAgreement compares with the reference, to its tolerance or else to a given one.
func requireAgreement(t *testing.T, p *program.Program, options Options, inputs [][]float64, tolerance float64) program.Status {
	t.Helper()
	const seed = 7
	code := Unroll(p, options)
	status, got := evaluate(code, inputs, seed, 0)
	if status == Undecided {
		return status
	}
	wantStatus, want := reference.Start(p, inputs, seed).Run(0)
	require.Equal(t, wantStatus, status, "%v", code)
	for i := 0; status == program.Solved && i < len(want); i++ {
		for k, number := range want[i] {
			if tolerance > 0 {
				number.Tolerance = tolerance
			}
			if !number.Admits(got[i][k]) {
				t.Fatalf("entry %d of output %d is %v, not %v, with %+v:\n%v", k, i, got[i][k], number, options, code)
			}
		}
	}
	return status
}

func TestRandomProgramsAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		operands := shapes(1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(7))
		p := build(program.Element(seed%2), operands, func(_ *program.Builder, in []program.Value) []program.Value {
			return reference.Improvise(r, in)
		})
		// Improvise makes some steps of constants alone, which are shared.
		p = Unhoisted(p)
		inputs := draw(operands, func(_, _ int) float64 { return float64(r.IntN(9) - 4) })
		for _, loopFlops := range []float64{0, 100, math.Inf(1)} {
			status := requireAgreement(t, p, Options{LoopFlops: loopFlops, SkipZeros: seed%3 > 0}, inputs, 0.01)
			require.Equal(t, program.Solved, status, "seed %d", seed)
		}
	}
}

// stepCases take a, whose diagonal dominates, and b, which has the same number of rows.
var stepCases = map[string]func(a, b program.Value) []program.Value{
	"functions": func(a, b program.Value) []program.Value {
		return []program.Value{b.Exp(), b.Abs().Log(), b.Erfcx(), b.PowerOfTwo(), b.Abs().Sqrt().Div(a.Diagonal()), b.Sign(), b.Equal(b.Max(b.Neg()))}
	},
	"reductions": func(a, b program.Value) []program.Value {
		return []program.Value{a.PerRow(program.Sum), b.ColumnDots(b), b.SumLog(), a.Diagonal().PerColumn(program.Multiply), b.Greatest(), b.Least()}
	},
	"products": func(a, b program.Value) []program.Value {
		w := a.Diagonal()
		return []program.Value{a.Times(b, w), b.T().Times(a, w), b.MinusProduct(a, b), program.SymmetricProduct(b, b.T()).Full(), a.Distances(b.T(), w)}
	},
	"cholesky": func(a, b program.Value) []program.Value {
		f := a.AsSymmetric().Cholesky()
		return []program.Value{f.L.Full(), f.Loss, f.Solve(b), f.LogDet(), f.L.Inverse()}
	},
	"lu": func(a, b program.Value) []program.Value {
		f := a.Gather(b.Cols(program.At(0)).Smallest(a.Height())).LU()
		return []program.Value{f.L.Full(), f.U.Full(), f.Permute(b), f.Sign(), f.Solve(b)}
	},
	"scatter": func(a, b program.Value) []program.Value {
		least := b.Cols(program.At(0)).Smallest((a.Height() + 1) / 2)
		first, outside := program.At(0), a.Block(program.At(0), program.At(0)).Scale(100)
		return []program.Value{least, a.Scattered(least, a.Gather(least).Neg()), b.Gather(outside), b.Scattered(outside, b.Rows(first).Neg())}
	},
	"draws": func(a, b program.Value) []program.Value {
		return []program.Value{a.Builder().Normal(a.Dims()), a.Builder().Normal(b.Dims()).Add(b)}
	},
}

func TestEachStepAgreesWithTheReference(t *testing.T) {
	for name, write := range stepCases {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for i, n := range []int{1, 2, 3, 5, 9, 18} {
				operands := shapes(n, n, n, 1+r.IntN(4))
				p := build(program.Element(i%2), operands, func(_ *program.Builder, in []program.Value) []program.Value { return write(in[0], in[1]) })
				inputs := draw(operands, func(i, j int) float64 { return (r.Float64()-0.5)/float64(n) + 2*truth(i == j) })
				require.Equal(t, program.Solved, requireAgreement(t, Unhoisted(p), Options{SkipZeros: i < 4}, inputs, 0))
			}
		})
	}
}

func TestAMemberKeepsItsFirstFailure(t *testing.T) {
	p := build(program.Float64, shapes(3, 1), func(b *program.Builder, in []program.Value) []program.Value {
		b.Loop(3, func(i program.Span) {
			in[0].Rows(i).RequireAtMost(2, program.Singular)
			in[0].Rows(i).RequireAtMost(1, program.Inaccurate)
		})
		return in
	})
	for want, a := range map[program.Status][]float64{
		program.Solved: {1, 1, 1}, program.Singular: {1, math.NaN(), 2}, program.Inaccurate: {1, 2, 3}, program.NotFinite: {1, 1, math.Inf(-1)},
	} {
		require.Equal(t, want, requireAgreement(t, p, Options{}, [][]float64{a}, 0))
	}
}

// shift is the product of a shared matrix, known to be [[0, 1], [0, 0]], and a vector.
func shift() (*program.Program, Options) {
	operands := shapes(2, 2, 2, 1)
	operands[0].Shared = true
	p := build(program.Float64, operands, func(_ *program.Builder, in []program.Value) []program.Value {
		return []program.Value{in[0].Times(in[1])}
	})
	return p, Options{SkipZeros: true, Known: map[Entry]float64{{0, 0, 0}: 0, {0, 0, 1}: 1, {0, 1, 0}: 0, {0, 1, 1}: 0}}
}

func TestASkippedZeroHidesNothing(t *testing.T) {
	p, options := shift()
	f := []float64{0, 1, 0, 0}
	require.Equal(t, program.Solved, requireAgreement(t, p, options, [][]float64{f, {3, 4}}, 0))
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		require.Equal(t, Undecided, requireAgreement(t, p, options, [][]float64{f, {x, 4}}, 0))
		require.Equal(t, program.NotFinite, requireAgreement(t, p, Options{Known: options.Known}, [][]float64{f, {x, 4}}, 0))
	}
}

func TestZerosAndOnesFoldAway(t *testing.T) {
	require.Equal(t, `v0 = 0
v1 = in1[0, 0]
v2 = in1[1, 0]
v3 = mul v0 v1
v4 = muladd v0 v2 v3
assume v4 ≤ 0
out0[0, 0] = v2
out0[1, 0] = v0
`, Unroll(shift()).String())
}

// The square is hoisted, the sum is carried in memory, and the unused variable leaves no trace.
func TestALoopHoldsOnlyWhatChanges(t *testing.T) {
	p := build(program.Float64, shapes(100, 1, 1, 1), func(b *program.Builder, in []program.Value) []program.Value {
		sums := in[1].Repeated(2, 1).Clone()
		b.Loop(100, func(i program.Span) { sums.Set(in[0].Rows(i).MulAdd(in[1].Square(), sums)) })
		return []program.Value{sums.Rows(program.At(0))}
	})
	require.Equal(t, `v0 = in1[0, 0]
temp2[0, 0] = v0
v2 = mul v0 v0
for i < 100
    v4 = in0[0+1i, 0]
    v5 = temp2[0, 0]
    v6 = muladd v2 v4 v5
    temp2[0, 0] = v6
end
v9 = temp2[0, 0]
v10 = 0
v11 = mul v10 v9
check v11 ≤ 0, else not finite
out0[0, 0] = v9
`, Unroll(p, Options{}).String())
}

func TestLengthRefusesWhatCannotBeFollowed(t *testing.T) {
	p := build(program.Float64, shapes(1<<20, 1), func(b *program.Builder, in []program.Value) []program.Value {
		squares := b.Blank(in[0].Dims())
		b.Loop(1<<20, func(i program.Span) { squares.Rows(i).Set(in[0].Rows(i).Square()) })
		return []program.Value{squares.Rows(program.At(5))}
	})
	require.True(t, math.IsInf(Options{}.Length(p), 1))
}

func TestALongLoopsFootprintIsNearlyItsBody(t *testing.T) {
	straight := make([]Instruction, 100)
	require.InDelta(t, 100, (&Code{Instructions: straight}).Footprint(), 0)
	looping := slices.Concat(straight, []Instruction{{Op: Loop, Count: 1e6}}, straight[:10], []Instruction{{Op: End}})
	require.InDelta(t, 10, (&Code{Instructions: looping}).Footprint(), 0.01)
}

func TestASharedSeriesHasNoPattern(t *testing.T) {
	operands := shapes(100, 1, 1, 1, 1, 1)
	operands[0].Shared, operands[1].Shared = true, true
	p := build(program.Float64, operands, func(b *program.Builder, in []program.Value) []program.Value {
		x := in[2].Clone()
		b.Loop(100, func(i program.Span) { x.Set(x.MulAdd(in[1], in[0].Rows(i))) })
		return []program.Value{x}
	})
	require.Equal(t, []int{1}, Options{}.SharedBuffers(p))
	require.Equal(t, []int{0, 1}, Options{LoopFlops: 1000}.SharedBuffers(p))
}

func TestUnrollingGivesUpBeyondTheMostLength(t *testing.T) {
	p := build(program.Float64, shapes(8, 8), func(_ *program.Builder, in []program.Value) []program.Value {
		return []program.Value{in[0].Times(in[0])}
	})
	require.Nil(t, Unroll(p, Options{MostLength: 8 * 8 * 8}))
	require.NotNil(t, Unroll(p, Options{MostLength: 2 * 8 * 8 * 8}))
}
