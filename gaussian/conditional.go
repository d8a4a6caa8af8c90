package gaussian

// This file smooths a vague or diffuse start in covariance form, after de Jong (1991). The start is μ + Aδ + e. Given δ
// nothing is vague, and every mean and adjoint is affine in δ. So each is held as 1 + n columns: its value where δ is zero, and
// its loadings. Once δ is shifted and scaled to be N(0, I) given all the readings, the first column is the smoothed value,
// and the others add their squares to its covariance.

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// valueAndLoadings returns the first column of something that is affine in δ, and the others.
func valueAndLoadings(affine program.Value) (value, loadings program.Value) {
	return affine.Cols(program.At(0)), affine.Cols(program.Range(1, affine.Width()))
}

func affineOf(value, loadings program.Value) program.Value {
	return value.T().Over(loadings.T()).T().Clone()
}

// substituted returns an affine function of δ as one of ξ, where δ = shift + scale·ξ.
func substituted(affine, shift, scale program.Value) program.Value {
	value, loadings := valueAndLoadings(affine)
	return affineOf(value.PlusProduct(loadings, shift), loadings.Times(scale))
}

// A conditionalEstimator is the filter given δ.
type conditionalEstimator struct {
	covarianceEstimator
	squares program.Symmetric // Σ vᵀS⁻¹v over the innovations v, a quadratic form in [1, δ]
}

func (x conditionalEstimator) predict(d dynamics) {
	x.covarianceEstimator.predict(dynamics{f: d.f, q: d.q})
	if value, _ := valueAndLoadings(x.mean); d.drift.Builder() != nil {
		value.Set(value.Add(d.drift))
	}
}

func (x conditionalEstimator) update(r readings) correction {
	r.y = affineOf(r.y, r.y.Builder().Zeros(r.h.Dims()))
	innovation, c := r.innovation(x.mean), x.covarianceEstimator.update(r)
	x.squares.AddProduct(innovation.T(), c.weighted)
	c.logEvidence, _ = valueAndLoadings(c.logEvidence)
	return c
}

// A conditionalStart is a prior given δ. A vague prior CDCᵀ is all in A = C√D, and a diffuse one leaves its finite part in e.
type conditionalStart struct {
	moments
	deviates         program.Value     // independent N(0, 1) under the prior, and affine in δ
	vague            posterior.Pivoted // unless the prior is diffuse
	byState, byNoise averagingLoss
}

func newConditionalStart(s *system) *conditionalStart {
	zero := s.Zeros(s.n, 1)
	if s.isDiffuse() {
		unused := s.Const(1).Sub(s.diffuse).AsDiagonal()
		return &conditionalStart{moments: moments{affineOf(s.prior.mean, s.diffuse.AsDiagonal()), s.prior.cov}, deviates: affineOf(zero, unused)}
	}
	vague := posterior.Semidefinite(s.prior.cov)
	return &conditionalStart{moments: moments{affineOf(s.prior.mean, vague.Root()), s.Zeros(s.n, s.n).AsSymmetric()}, deviates: affineOf(zero, s.Identity(s.n)), vague: vague}
}

func (c *conditionalStart) substitute(shift, scale program.Value) {
	c.mean, c.deviates = substituted(c.mean, shift, scale), substituted(c.deviates, shift, scale)
}

// follow filters the first steps given δ.
func (c *conditionalStart) follow(s *system, steps int, wanted hindsight) (conditionalEstimator, segment) {
	x := conditionalEstimator{startCovarianceForm(c.moments), program.SymmetricProduct(c.deviates.T(), c.deviates)}
	f := newFilter(s, head{}, wanted)
	f.follow(x, 0, steps, nil)
	return x, f.segments[0]
}

// standardise makes δ N(0, I) given the first steps' readings, and returns the loadings of the last filtered state.
// Those are normal equations, whose loss a second round takes back, so the first may lose nearly the square of the limit.
func (c *conditionalStart) standardise(s *system, steps int) (loadings program.Value) {
	for round, limit := range []float64{lossLimit(s.Builder) * lossLimit(s.Builder) / 16, 2} {
		x, _ := c.follow(s, steps, noHindsight)
		linear, quadratic := valueAndLoadings(x.squares.Full().Rows(program.Range(1, 1+s.n)))
		precision := quadratic.AsSymmetric().TryCholesky()
		precision.Loss.RequireAtMost(limit, engine.Inaccurate)
		if round > 0 { // what is still to be shifted is the means' rounding error, in deviations
			linear.Abs().RequireAtMost(4*math.Sqrt(s.Epsilon()), engine.Inaccurate)
		}
		scale := precision.L.Inverse().T()
		c.substitute(precision.Solve(linear).Neg(), scale)
		_, loadings = valueAndLoadings(x.mean)
		loadings = loadings.Times(scale)
	}
	return loadings
}

// conditionOnStart filters the head again, given a δ that is N(0, I) after all the readings. If the prediction of the next step
// has the loadings B and the adjoint r, N, the later readings make δ N(Bᵀr, LLᵀ), with LLᵀ = I − BᵀNB. With W = L⁻¹BᵀN,
// the adjoint given δ is then r − Wᵀδ and N + WᵀW.
func (p *backwardPass) conditionOnStart() segment {
	if p.diffuse != nil {
		p.diffuse.RequireDetermined()
	}
	p.start = newConditionalStart(p.system)
	p.start.byState, p.start.byNoise = newAveragingLoss(p.Builder, p.n), newAveragingLoss(p.Builder, p.k)
	loadings, w := p.start.standardise(p.system, p.head.steps), p.Zeros(p.n, p.n)
	if p.head.steps < p.steps {
		loadings = p.dynamicsInto(program.At(p.head.steps)).f.Times(loadings)
		root := p.later.smoothedRoot(loadings, p.Const(1).Repeated(p.n, 1))
		p.start.substitute(loadings.T().Times(p.later.r), root.Full())
		w = root.Solve(loadings.T().Times(p.later.n.Full()))
	}
	p.later = adjoint{affineOf(p.later.r, w.T().Neg()), p.later.n.PlusProduct(w.T(), w)}
	_, again := p.start.follow(p.system, p.head.steps, ofStates)
	return again
}

// priorAdjoint takes the adjoint of the start given δ, and returns that of the prior. Along a vague coordinate, that is
// a tiny difference of large terms. But with the deviates' smoothed mean m and covariance V, Aᵀr is m, AᵀNA is I − V,
// and AᵀN is minus their covariance with r.
func (c *conditionalStart) priorAdjoint(given adjoint) adjoint {
	c.byState.requireSmall()
	c.byNoise.requireSmall()
	r, loadings := valueAndLoadings(given.r)
	n := given.n.MinusProduct(loadings, loadings.T())
	if c.vague.C.Builder() == nil {
		return adjoint{r, n}
	}
	b, basis, deviations := r.Builder(), c.vague.C, c.vague.D.Sqrt()
	mean, root := valueAndLoadings(c.deviates)
	isVague := b.Const(1).Less(basis.T().Square().Times(given.n.Diagonal()).Mul(c.vague.D))
	r = isVague.Select(mean.Div(deviations), basis.T().Times(r))
	ofBoth := b.Identity(c.cov.Order()).MinusProduct(root, root.T()).Div(deviations).Div(deviations.T())
	ofRow, ofNeither := root.Times(loadings.T().Times(basis)).Neg().Div(deviations), basis.T().Times(n.Full()).Times(basis)
	inBasis := isVague.Select(isVague.T().Select(ofBoth, ofRow), isVague.T().Select(ofRow.T(), ofNeither))
	return adjoint{c.vague.SolveTransposed(r), c.vague.SolveTransposed(c.vague.SolveTransposed(inBasis).T()).AsSymmetric()}
}

// An averagingLoss watches adjoints given δ. A gradient averages over δ, which takes the loadings' squares from N, and
// that cancels if a state without noise explodes. It holds the greatest diagonal of N before and after.
type averagingLoss struct{ before, after program.Value }

func newAveragingLoss(b *program.Builder, n int) averagingLoss {
	return averagingLoss{b.Zeros(n, 1), b.Zeros(n, 1)}
}

func (l averagingLoss) note(a adjoint) {
	_, loadings := valueAndLoadings(a.r)
	l.before.Set(l.before.Max(a.n.Diagonal()))
	l.after.Set(l.after.Max(a.n.Diagonal().Sub(loadings.RowDots(loadings))))
}

func (l averagingLoss) requireSmall() { requireNoCancellation(l.after, l.before) }
