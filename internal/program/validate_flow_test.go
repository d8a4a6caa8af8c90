package program_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/reference"
)

// A careless author sets random parts of blank variables from each other. Every number that
// is set is zero, so the reference interpreter gives NaN just where an entry is undefined.
type careless struct {
	*rand.Rand
	sheet
	mostTurns int
	variables []program.Value
	counters  []program.Span
	counts    []int
}

func (c *careless) span(length int) program.Span {
	for _, i := range c.Perm(len(c.counters)) {
		if stride := length + c.IntN(5)/4; c.counts[i]*stride <= c.n {
			return c.counters[i].Blocks(stride).Shifted(c.IntN(c.n - c.counts[i]*stride + 1))
		}
	}
	return program.Range(0, length).Shifted(c.IntN(c.n - length + 1))
}

func (c *careless) part(v program.Value, rows, cols int) program.Value {
	if c.IntN(3) == 0 {
		v = v.T()
	}
	if cols == 1 && c.IntN(4) == 0 {
		return v.Diagonal().Rows(c.span(rows)).Rows(program.Range(0, rows))
	}
	return v.Block(c.span(rows), c.span(cols)).Block(program.Range(0, rows), program.Range(0, cols))
}

func (c *careless) operand(rows, cols int) program.Value {
	v := append([]program.Value{c.a, c.a, c.s.Lower()}, c.variables...)[c.IntN(3+len(c.variables))]
	return c.part(v, []int{1, rows, rows, rows}[c.IntN(4)], []int{1, cols, cols, cols}[c.IntN(4)]).Repeated(rows, cols)
}

func (c *careless) length() int { return []int{1, 1, 2, c.n, c.n, 1 + c.IntN(c.n)}[c.IntN(6)] }

func (c *careless) statements(count int) {
	for range count {
		m, n, k, v := c.length(), c.length(), c.length(), c.variables[c.IntN(len(c.variables))]
		switch c.IntN(12) {
		case 0:
			c.part(v, m, n).Set(c.operand(m, n).Add(c.operand(m, n)))
		case 1:
			c.part(v, m, n).Set(c.operand(m, n).PlusProduct(c.operand(m, k), c.operand(k, n)))
		case 2:
			c.part(v, m, 1).Set(c.operand(m, k).RowDots(c.operand(m, k)))
		case 3:
			c.part(v, m, m).Set([]program.Matrix{c.operand(m, m).AsSymmetric(), c.operand(m, m).LowerTriangle()}[c.IntN(2)])
		case 4:
			c.part(v, m, m).AsSymmetric().Set(program.SymmetricProduct(c.operand(m, k), c.operand(k, m)))
		case 5:
			l := c.Identity(m).LowerTriangle()
			c.part(v, m, n).Set([]program.Triangular{l, l.T()}[c.IntN(2)].Solve(c.operand(m, n)))
		case 6, 7, 8:
			if depth, turns := len(c.counters), 2+c.IntN(c.mostTurns-1); depth < program.MaxDepth {
				c.Loop(turns, func(i program.Span) {
					c.counters, c.counts = append(c.counters, i), append(c.counts, turns)
					c.statements(1 + c.IntN(3))
					c.counters, c.counts = c.counters[:depth], c.counts[:depth]
				})
			}
		default:
			c.part(v, m, n).Set(c.operand(m, n))
		}
	}
}

// judge returns whether a careless program's output has an undefined entry, and the validator's refusal.
func judge(seed uint64, mostTurns int) (faulty bool, message string) {
	const n = 8
	p := program.Record(onSheet(n, func(b sheet) {
		c := careless{Rand: rand.New(rand.NewPCG(seed, 0)), sheet: b, mostTurns: mostTurns, variables: []program.Value{b.Blank(n, n), b.a.Clone()}}
		c.statements(2 + c.IntN(6))
		b.OutputUnchecked("x", c.part(c.variables[c.IntN(2)], c.length(), c.length()))
	}))
	zeros, triangle := make([]float64, n*n), make([]float64, n*n)
	for i := range triangle {
		if i%n > i/n {
			triangle[i] = math.NaN()
		}
	}
	_, outputs := reference.Start(p, [][]float64{zeros, triangle, zeros, zeros}, 0).Run(0)
	return slices.ContainsFunc(outputs[0], func(x reference.Number) bool { return math.IsNaN(x.X) }), refusal(p.Validate)
}

const carelessPrograms = 500

func TestValidationIsExactInShortLoops(t *testing.T) {
	for seed := range uint64(carelessPrograms) {
		faulty, message := judge(seed, 3)
		require.Equal(t, faulty, message != "", "seed %d: %s", seed, message)
	}
}

func TestValidationInventsNoFaultInLongLoops(t *testing.T) {
	faults, found := 0, 0
	for seed := range uint64(carelessPrograms) {
		faulty, message := judge(seed, 8)
		if !faulty {
			require.Empty(t, message, "seed %d", seed)
		} else if faults++; message != "" {
			found++
		}
	}
	t.Logf("found %d of %d faults", found, faults)
	require.Greater(t, found, faults*95/100)
}
