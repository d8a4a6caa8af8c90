package gp_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/program"
)

func TestAReadingOfHighLeverageIsLeftOutAccurately(t *testing.T) {
	t.Run("float64", leavesOutAPreciseReading[float64])
	t.Run("float32", leavesOutAPreciseReading[float32])
}

// Two readings lie on the only inducing point, so no pivot cancels and only the leverage's guard can
// act. Given the second, 2 with unit noise, the process there is N(1, ½). The first has the noise z
// and the leverage 1/(1 + 2z), and dividing by the rest of that would err by about ε/z.
func leavesOutAPreciseReading[T engine.Float](t *testing.T) {
	element := program.ElementOf[T]()
	e := engine.New[T](cpu.New())
	defer func() { require.NoError(t, e.Close()) }()
	var noise []T
	for z := 0.3; z > element.Epsilon(); z *= 0.9 {
		noise = append(noise, T(z), 1)
	}
	one := engine.SharedScalar[T](1)
	prior := gp.Prior[T]{Lengthscale: one, Variance: one, Inducing: one, Approximation: gp.DTC}
	data := gp.Data[T]{X: engine.SharedVector([]T{1, 1}), Y: engine.SharedVector([]T{0.25, 2}), Noise: engine.Vectors(noise, len(noise)/2, 2)}
	var fit gp.Fitted[T]
	require.NoError(t, gp.Fit(t.Context(), e, &fit, prior, data, gp.WithLeaveOneOut()))
	for member := range len(noise) / 2 {
		z := float64(noise[2*member])
		tolerance := 2 * element.Epsilon() * math.Min(4/z, element.Tolerable())
		require.InDelta(t, 1, fit.LOOMean.At(member)[0], tolerance, "noise %g", z)
		require.InEpsilon(t, 0.5+z, fit.LOOVariance.At(member)[0], tolerance, "noise %g", z)
	}
}
