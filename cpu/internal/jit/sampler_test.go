package jit

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/jittest"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
)

func TestDrawsAgreeWithThePlainOnes(t *testing.T) {
	for _, isa := range []*asm.ISA{asm.AVX512, asm.AVX2, asm.NEON} {
		t.Run(isa.Name, func(t *testing.T) {
			jittest.Require(t, isa)
			compiler, err := NewCompiler(isa)
			require.NoError(t, err)
			sampler := NewSampler[float64](compiler)
			for _, lanes := range [][]int{{0}, {0, 2, 3, 3, 3}, slices.Repeat([]int{1, 1 << 20}, 20)} {
				for _, first := range []int{0, math.MaxInt >> 17} {
					const rows, cols, seed, stream = 31, 7, 0xFEDCBA9876543210, 3
					var both [2]plain.Matrix[float64]
					for i := range both { // with gaps, which must stay as they are
						both[i] = plain.Matrix[float64]{Data: make([]float64, (rows+1)*cols*len(lanes)), Rows: rows, Cols: cols, RowStride: len(lanes), ColStride: (rows + 1) * len(lanes)}
					}
					plain.Sampler[float64]{}.Normal(new(team.Watch), both[0], seed, first, lanes, stream)
					sampler.Normal(new(team.Watch), both[1], seed, first, lanes, stream)
					require.InDeltaSlice(t, both[0].Data, both[1].Data, 1e-14)
				}
			}
		})
	}
}
