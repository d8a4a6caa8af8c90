package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/internal/program"
)

// The blocked kernels form a Gram matrix and the projection after it in one pass, by the roots of the weights.
func TestNormalEquationsAgreeWithGonum(t *testing.T) {
	t.Run("float64", normalEquations[float64])
	t.Run("float32", normalEquations[float32])
}

func normalEquations[T program.Float](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][3]int{{164, 41, 1}, {301, 64, 5}, {4100, 67, 1}, {700, 131, 2}, {1024, 256, 1}} {
		n, m, sides := shape[0], shape[1], shape[2]
		for _, lastWeight := range []T{1, 0, -3} {
			data, cols := make([]T, n*(1+sides+m)), 1+sides+m // [w Y U], so that U ends with the array
			for i := range data {
				data[i] = T(random.Float64())
			}
			data[(n-1)*cols] = lastWeight
			sums := func(a program.Value) program.Value {
				weights, y, u := []program.Value{a.Cols(program.At(0))}, a.Cols(program.Range(1, 1+sides)), a.Cols(program.Range(1+sides, cols))
				if lastWeight == 1 {
					weights = nil
				}
				gram, projection := a.Builder().Identity(m).AsSymmetric(), a.Builder().Const(2).Repeated(m, sides).Clone()
				gram.AddProduct(u.T(), u, weights...)
				projection.AddProduct(u.T(), y, weights...)
				return gram.Full().Over(projection.T())
			}
			t.Run(fmt.Sprint(shape, lastWeight), func(t *testing.T) {
				t.Setenv("SCHUR_CPU", "portable")
				want := evaluate(t, nil, data, n, cols, sums)
				for _, isa := range cpu.ISAs() {
					t.Setenv("SCHUR_CPU", isa.Name)
					alone := evaluate(t, cpu.WithThreads(1), data, n, cols, sums)
					require.Less(t, distance(alone, want), math.Sqrt(float64(n))*program.ElementOf[T]().Epsilon(), isa.Name)
					require.True(t, slices.Equal(alone, evaluate(t, cpu.WithThreads(3), data, n, cols, sums)), isa.Name)
				}
			})
		}
	}
}
