package extreme

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A Pair is two jointly normal variables A and B.
type Pair struct {
	MeanA, MeanB, VarA, VarB, Cov program.Value
}

// Swapped returns B and A.
func (p Pair) Swapped() Pair { return Pair{p.MeanB, p.MeanA, p.VarB, p.VarA, p.Cov} }

// RequirePossible fails the member with NotPositiveDefinite unless the variances are not
// negative and the correlation is within ±1, but for the leeway that rounded input needs.
func (p Pair) RequirePossible() {
	most := p.VarA.Sqrt().Mul(p.VarB.Sqrt()).Scale(1 + posterior.Leeway(2))
	p.Cov.Abs().Sub(most).RequireAtMost(0, program.NotPositiveDefinite)
}

// Lead returns μ_A − μ_B.
func (p Pair) Lead() program.Value { return p.MeanA.Sub(p.MeanB) }

// Deviation returns the standard deviation of A − B.
func (p Pair) Deviation() program.Value {
	return p.VarA.Sub(p.Cov).Add(p.VarB.Sub(p.Cov)).Max(p.Cov.Builder().Const(0)).Sqrt()
}

// Max returns the mean and variance of max(A, B), and P(A > B) (Clark, 1961). They are
// taken about the greater mean, so that large means do not cancel: with s the deviation,
// δ the difference of the means and g the [Bonus], the mean is max(μ_A, μ_B) + g and the variance
// v_A·P(A > B) + v_B·P(B > A) − g(g + |δ|).
func (p Pair) Max() (mean, variance, chanceA program.Value) {
	b, lead, deviation := p.Cov.Builder(), p.Lead(), p.Deviation()
	t := tailAt(lead, deviation)
	bonus, upset := deviation.Mul(t.excess()), lead.Select(t.chance(), b.Const(0.5))
	behind, expected := lead.Less(b.Const(0)), b.Const(1).Sub(upset)
	chanceA, chanceB := behind.Select(upset, expected), behind.Select(expected, upset)
	variance = p.VarA.MulAdd(chanceA, p.VarB.Mul(chanceB)).Sub(bonus.Mul(bonus.Add(lead.Abs())))
	return p.MeanA.Max(p.MeanB).Add(bonus), variance.Max(b.Const(0)), chanceA
}

// Density returns the density of max(A, B) at x: p_A(x)·P(B < x | A = x), and the same
// with the two exchanged. The variances must be positive.
func (p Pair) Density(x program.Value) program.Value {
	return p.densityOfA(x).Add(p.Swapped().densityOfA(x))
}

func (p Pair) densityOfA(x program.Value) program.Value {
	offset, deviation, slope := x.Sub(p.MeanA), p.VarA.Sqrt(), p.Cov.Div(p.VarA)
	remaining := p.VarB.Sub(slope.Mul(p.Cov)).Max(x.Builder().Const(0)).Sqrt()
	wins := below(x.Sub(p.MeanB).Sub(slope.Mul(offset)), remaining)
	return tailAt(offset, deviation).logDensity.Exp().Div(deviation).Mul(wins)
}

// KnowledgeOfA returns how much a reading of A with the given noise variance raises the
// expected greater mean. The reading moves μ_A − μ_B with the deviation |v_A − c|/√(v_A + noise).
func (p Pair) KnowledgeOfA(noise program.Value) program.Value {
	shared := p.VarA.Sub(p.Cov).Abs()
	return Bonus(p.Lead(), shared.Select(shared.Div(p.VarA.Add(noise).Sqrt()), shared))
}
