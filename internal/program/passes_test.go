package program_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/reference"
)

const members = 2

// An improvised program comes with inputs, and with its steps as they were written.
type improvised struct {
	written, built *program.Program
	inputs         [][]float64
}

func improvise(seed uint64) (p improvised) {
	r := rand.New(rand.NewPCG(seed, 0))
	signature := program.Signature{Outputs: []string{"0", "1", "2", "3"}}
	for i := range 3 {
		in := program.Operand{Name: fmt.Sprint(i), Rows: 1 + r.IntN(9), Cols: 1 + r.IntN(9), Shared: r.IntN(2) == 0}
		data := make([]float64, members*in.Rows*in.Cols)
		for j := range data {
			data[j] = float64(r.IntN(9) - 4)
		}
		signature.Inputs, p.inputs = append(signature.Inputs, in), append(p.inputs, data)
	}
	write := func(b *program.Builder) {
		inputs := []program.Value{b.Matrix("0"), b.Matrix("1"), b.Matrix("2")}
		for i, v := range reference.Improvise(rand.New(rand.NewPCG(seed, 1)), inputs) {
			b.Output(fmt.Sprint(i), v)
		}
	}
	p.written, p.built = program.Record("written", signature, write), program.Build("built", signature, write)
	return p
}

func (p improvised) results(t *testing.T, of *program.Program) (all []float64) {
	machine := reference.Start(of, p.inputs, 0)
	for member := range members {
		status, outputs := machine.Run(member)
		require.Equal(t, program.Solved, status)
		for i := range len(outputs) {
			for _, number := range outputs[i] {
				all = append(all, number.X)
			}
		}
	}
	return all
}

func eachImprovised(t *testing.T, check func(t *testing.T, p improvised)) {
	for seed := range uint64(programs) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, improvise(seed)) }) {
			return
		}
	}
}

const programs = 200

func TestPassesKeepTheMeaning(t *testing.T) {
	eachImprovised(t, func(t *testing.T, p improvised) {
		want := p.results(t, p.written)
		for _, q := range []*program.Program{p.built, p.built.WithFetches(0), p.built.WithFetches(30), p.built.WithFetches(100), p.built} {
			require.Equal(t, want, p.results(t, q))
			requireWellFormed(t, q)
		}
	})
}

// requireWellFormed checks what the documentation of Program and Step promises a backend.
func requireWellFormed(t *testing.T, p *program.Program) {
	program.Walk(p.Shared, func(s *program.Step) {
		s.Views(func(v *program.View) { require.True(t, p.Buffers[v.Buffer].Shared) })
	})
	program.Walk(p.Member, func(s *program.Step) {
		for _, v := range s.Out {
			require.False(t, p.Buffers[v.Buffer].Shared)
		}
	})
	program.Walk(slices.Concat(p.Shared, p.Member), func(s *program.Step) {
		for i, in := range s.In {
			require.True(t, in.Buffer != s.Out[0].Buffer || s.Op == program.Map && in == s.Out[0], "overlap in %+v", s)
			if i < 2 && (s.Op == program.Product || s.Op == program.Solve) {
				require.True(t, in.Plain() && s.Out[0].Upright(), "strides in %+v", s)
			}
		}
	})
}

func TestStagedProgramsOnlyFetchTheirInputs(t *testing.T) {
	eachImprovised(t, func(t *testing.T, p improvised) {
		fetching := p.built.WithFetches(30)
		program.Walk(fetching.Member, func(s *program.Step) {
			for _, v := range s.In {
				if b := fetching.Buffers[v.Buffer]; b.Role == program.Input && !b.Shared {
					to := fetching.Buffers[s.Out[0].Buffer]
					require.True(t, s.Op == program.Copy && v.Upright() && s.Out[0].Upright(), "%+v", s)
					require.Equal(t, program.Buffer{Rows: v.Rows, Cols: v.Cols}, to)
				}
			}
		})
	})
}

// folded returns p with its temporaries as blocks of two tall buffers, where Arrange puts them.
func folded(p *program.Program) *program.Program {
	const widest = 9
	q := *p
	shared, member := p.Arrange(func(buffer int) int { return p.Buffers[buffer].Rows })
	q.Buffers = append(slices.Clip(p.Buffers),
		program.Buffer{Rows: shared.Size, Cols: widest, Shared: true}, program.Buffer{Rows: member.Size, Cols: widest})
	program.Walk(slices.Concat(p.Shared, p.Member), func(s *program.Step) {
		s.Views(func(v *program.View) {
			switch b := q.Buffers[v.Buffer]; {
			case b.Role != program.Temporary:
			case b.Shared:
				v.Origin.Row, v.Buffer = v.Origin.Row+shared.Offsets[v.Buffer], len(p.Buffers)
			default:
				v.Origin.Row, v.Buffer = v.Origin.Row+member.Offsets[v.Buffer], len(p.Buffers)+1
			}
		})
	})
	return &q
}

func TestArrangeOverlapsNothingLive(t *testing.T) {
	eachImprovised(t, func(t *testing.T, p improvised) {
		require.Equal(t, p.results(t, p.written), p.results(t, folded(p.built.WithFetches(30))))
	})
}
