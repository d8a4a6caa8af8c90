package blocked

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/simd"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/program"
)

func eachSet(t *testing.T, test func(t *testing.T, set abi.Set)) {
	if len(simd.Available()) == 0 {
		t.Skip("no vector kernels")
	}
	for _, isa := range simd.Available() {
		t.Run(isa.Name, func(t *testing.T) { test(t, *isa.Sets[program.Float32]) })
	}
}

func zeros(rows, cols int) matrix[float32] {
	return matrix[float32]{Data: make([]float32, rows*cols), Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

func TestABandIsWholePanelsAndAPanelWholeStrips(t *testing.T) {
	eachSet(t, func(t *testing.T, set abi.Set) {
		k := New[float32](&set) // whose strips are two of float64's
		assert.Zero(t, bandRows%k.panelDepth)
		assert.Zero(t, k.panelDepth%k.strip())
	})
}

// With Rᵢⱼ = uᵢvⱼ for i ≤ j, and u and v made of ones and twos, nothing rounds.
func TestAFactorOfTwoBandsIsExact(t *testing.T) {
	const n = largeFactor + bandRows + 64 // whole strips, in every set
	random := rand.New(rand.NewPCG(1, 2))
	var u, v [n]float32
	for i := range n {
		u[i], v[i] = float32(1+random.IntN(2)), float32(1+random.IntN(2))
	}
	eachSet(t, func(t *testing.T, set abi.Set) {
		r, squares := zeros(n, n), float32(0)
		for i := range n {
			squares += u[i] * u[i]
			for j := i; j < n; j++ {
				r.Set(i, j, squares*v[i]*v[j])
			}
		}
		require.True(t, New[float32](&set).factor(r))
		for i := range n {
			for j := i; j < n; j++ {
				if got := r.At(i, j); got != u[i]*v[j] {
					require.Equal(t, u[i]*v[j], got, "entry (%d, %d)", i, j)
				}
			}
		}
	})
}

func TestNewKernelsAreNotInterruptedToPrefetchNothing(t *testing.T) {
	eachSet(t, func(t *testing.T, set abi.Set) {
		const n = 48
		k := New[float32](&set)
		k.subtract(full, zeros(n, n), zeros(n, n), zeros(n, n))
		assert.Zero(t, k.frame.Ahead.Next, "lines asked for")
	})
}

func TestNormalEquationsStopAndStaySmallHoweverTall(t *testing.T) {
	const n, m = 20_000, 64
	eachSet(t, func(t *testing.T, set abi.Set) {
		done, strips, vectors := make(chan struct{}), 0, set.Rows[abi.Splat]
		pack := set.WeightedStrip[vectors-1]
		set.WeightedStrip[vectors-1] = func(args *abi.Args, frame *abi.Frame) {
			if strips++; strips == 1 {
				close(done)
			}
			pack(args, frame)
		}
		k := New[float32](&set)
		k.Lead(team.Team{Size: 1, Done: done}, k.peers)

		assert.True(t, k.NormalEquations(zeros(m, m), zeros(m, m), zeros(n, m), zeros(n, m), zeros(n, 1)))
		assert.Equal(t, m/k.strip(), strips, "strips packed")
		scratch := 0
		for _, numbers := range k.scratch {
			scratch += cap(numbers)
		}
		assert.Less(t, scratch, n*m/4)
	})
}
