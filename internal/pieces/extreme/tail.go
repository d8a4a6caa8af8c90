// Package extreme writes the steps for maxima of normal variables. All act entry by entry.
package extreme

import (
	"math"

	"github.com/schur/schur/internal/program"
)

var logRootTwoPi = math.Log(2*math.Pi) / 2

// A tail describes a standard normal Z beyond a ≥ 0, in ratios to φ(a) that cannot underflow.
type tail struct {
	logDensity program.Value // log φ(a)
	mills      program.Value // Φ(−a)/φ(a)
	overshoot  program.Value // E max(Z − a, 0)/φ(a) = 1 − a·mills
}

// tailAt returns the tail at |distance|/deviation, where 0/0 is 0.
func tailAt(distance, deviation program.Value) tail {
	b := distance.Builder()
	a := distance.Select(distance.Div(deviation).Abs(), b.Const(0))
	t := tail{logDensity: a.Scale(-0.5).MulAdd(a, b.Const(-logRootTwoPi))}
	t.mills = a.Scale(1 / math.Sqrt2).Erfcx().Scale(math.Sqrt(math.Pi / 2))

	// The difference errs by εa², and the series u − 3u² + 15u³ − 105u⁴ in u = 1/a² by 945u⁴.
	u, series := a.Square().Reciprocal(), b.Const(-105)
	for _, coefficient := range []float64{15, -3, 1} {
		series = series.MulAdd(u, b.Const(coefficient))
	}
	near := a.Less(b.Const(math.Pow(945/b.Epsilon(), 0.1)))
	t.overshoot = near.Select(b.Const(1).Sub(a.Mul(t.mills)), series.Mul(u))
	return t
}

// chance returns Φ(−a).
func (t tail) chance() program.Value { return t.logDensity.Exp().Mul(t.mills) }

// excess returns E max(Z − a, 0).
func (t tail) excess() program.Value { return t.logDensity.Exp().Mul(t.overshoot) }

// below returns Φ(distance/deviation).
func below(distance, deviation program.Value) program.Value {
	b, chance := distance.Builder(), tailAt(distance, deviation).chance()
	return distance.Select(distance.Less(b.Const(0)).Select(chance, b.Const(1).Sub(chance)), b.Const(0.5))
}

// Bonus returns E max(X, 0) − max(mean, 0) for X ~ N(mean, deviation²): what uncertainty is worth.
func Bonus(mean, deviation program.Value) program.Value {
	return deviation.Mul(tailAt(mean, deviation).excess())
}

// Improvement returns E max(X, 0) for X ~ N(mean, variance), and its logarithm. That is −∞
// only if X cannot be positive; if it overflows, the member fails with NotFinite.
func Improvement(mean, variance program.Value) (ei, logEI program.Value) {
	zero, deviation := mean.Builder().Const(0), variance.Sqrt()
	mean.RequireFinite()
	t := tailAt(mean, deviation)
	ei = deviation.MulAdd(t.excess(), mean.Max(zero))
	logEI = zero.Less(mean).Select(ei.Log(), deviation.Log().Add(t.overshoot.Log()).Add(t.logDensity))
	variance.Select(logEI, zero).RequireFinite()
	return ei, logEI
}
