package gaussian

import (
	"slices"

	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// An adjoint sums up what later readings say of a state N(μ, Σ). It is Durbin and Koopman's r and N:
// the log evidence has the derivative r by μ, and ½(rrᵀ − N) by Σ. As a random variable, r has the covariance N.
// Given a [conditionalStart], r is affine in δ.
type adjoint struct {
	r program.Value
	n program.Symmetric
}

// byCov returns ½(rrᵀ − N).
func (a adjoint) byCov() program.Symmetric {
	return a.n.Map(program.Mul, a.r.Builder().Const(-0.5)).PlusProduct(a.r.Scale(0.5), a.r.T())
}

// beforeMove returns the adjoint Fᵀr, FᵀNF of the state that F moved, and NF.
func (a adjoint) beforeMove(f program.Value) (before adjoint, nf program.Value) {
	nf = a.n.Full().Times(f)
	return adjoint{f.T().Times(a.r), program.SymmetricProduct(f.T(), nf)}, nf
}

// beforeUpdate returns the adjoint of the state that some readings updated, and that of their noise. With the
// gain K, the innovation v and its covariance S, the noise has u = S⁻¹v − Kᵀr and D = S⁻¹ + KᵀNK, and the state
//
//	r + Hᵀu  and  N − NKH − HᵀKᵀN + HᵀDH.
func (a adjoint) beforeUpdate(h program.Value, c correction) (before, noise adjoint) {
	nk := a.n.Full().Times(c.gain)
	noise = adjoint{c.weighted.MinusProduct(c.gain.T(), a.r), c.precision.PlusProduct(c.gain.T(), nk)}
	half := nk.Neg().PlusProduct(h.T(), noise.n.Full().Scale(0.5))
	return adjoint{a.r.PlusProduct(h.T(), noise.r), a.n.PlusProduct(half, h).PlusProduct(h.T(), half.T())}, noise
}

// smoothedRoot takes independent coordinates with the variances D, and their covariance X with the state. It returns the root
// of their smoothed covariance D − XᵀNX, and flags the member if any combination of them loses its digits in that difference.
func (a adjoint) smoothedRoot(cross, variances program.Value) program.Triangular {
	root := variances.AsDiagonal().AsSymmetric().MinusProduct(cross.T(), a.n.Full().Times(cross)).TryCholesky()
	requireSmallPivotLoss(root)
	requireNoCancellation(root.InverseDiagonal().Reciprocal(), variances.PlusProduct(cross.T().Square(), a.n.Diagonal()))
	return root.L
}

// A factoredAdjoint holds N as CDCᵀ, in variables. Along a state that is vague N is tiny and the gain may be huge,
// so that KᵀNK has errors of ε·|K|²·|N|. In this form they are only ε·|K|·|N|.
type factoredAdjoint struct{ posterior.Factored }

// stepBack is beforeMove and beforeUpdate, and returns their two covariances. The state's is
//
//	(I − KH)ᵀFᵀNF(I − KH) + HᵀS⁻¹H.
func (a factoredAdjoint) stepBack(f, h program.Value, c correction) (before, noise program.Symmetric) {
	moved := f.T().Times(a.C)
	byGain := c.gain.T().Times(moved)
	noise = c.precision.PlusProduct(byGain.Mul(a.D.T()), byGain.T())
	a.C.Set(moved.MinusProduct(h.T(), byGain))
	a.Propagate(f.Builder().Identity(f.Height()), posterior.Pivoted{C: h.T().Times(c.precisionRoot.C), D: c.precisionRoot.D})
	return a.Cov(), noise
}

// A backwardPass goes over a filtered series from its end, and finds each state given all the readings.
type backwardPass struct {
	*filter
	later    adjoint           // variables, for the prediction of the step after the present one
	careful  *factoredAdjoint  // the same, while a gradient goes over steps that needed care
	start    *conditionalStart // once the pass has reached a head that it takes given that
	smoother smoother          // of the present segment, or nil if no state is wanted
	smoothed *report           // or nil
	gradient *gradient         // or nil
}

func (p *backwardPass) run() {
	p.later = adjoint{p.Zeros(p.n, 1), p.Zeros(p.n, p.n).AsSymmetric()}
	for i, s := range slices.Backward(p.segments) {
		if i == 0 && p.hindsight == ofStates && p.head.steps > 0 && p.head.form != factoredForm {
			s = p.conditionOnStart()
			p.segments[0] = s
		}
		p.enter(s)
		for _, part := range slices.Backward(s.stretches) {
			p.goOver(s.estimator, part)
		}
	}
	if p.gradient != nil {
		p.toPrior(p.segments[0].stretches[0].tape)
	}
}

// enter prepares to go back over a segment.
func (p *backwardPass) enter(s segment) {
	x, factored := s.estimator.(factoredEstimator)
	if _, fast := s.estimator.(covarianceEstimator); !fast && p.start == nil && p.gradient != nil {
		p.careful = &factoredAdjoint{posterior.Factor(p.later.r, p.later.n)}
	}
	switch end := s.stretches[len(s.stretches)-1].to; {
	case p.hindsight != ofStates:
	case !factored:
		p.smoother = covarianceSmoother{guardsCov: p.smoothed != nil}
	case end == p.steps:
		p.smoother = smoothFromEnd(x)
	default:
		now, nf := p.later.beforeMove(p.dynamicsInto(program.At(end)).f)
		p.smoother = smoothFromAdjoint(x, now, nf)
	}
}

func (p *backwardPass) goOver(x estimator, s stretch) {
	back := func(recorded tape, first program.Span, steps int) {
		p.Loop(steps, func(t program.Span) {
			t = t.Reversed(steps).Plus(first)
			p.step(recorded, t, p.dynamicsInto(t.Shifted(1)).f, true)
		})
	}
	if s.blocks > 0 {
		p.Loop(s.blocks, func(block program.Span) {
			recorded := p.replay(x, s, block.Reversed(s.blocks))
			back(recorded, recorded.first, recorded.length)
		})
		return
	}
	if s.to == p.steps && s.to > s.from { // the state does not move from the last step
		s.to--
		p.step(s.tape, program.At(s.to), p.Zeros(p.n, p.n), false)
	}
	back(s.tape, program.At(s.from), s.to-s.from)
}

// step goes back over the move f from step t, and then over that step's readings.
func (p *backwardPass) step(recorded tape, t program.Span, f program.Value, moves bool) {
	now, x := p.beforeMove(recorded, t, f, moves)
	p.smoothed.step(t, x.estimate)
	r, c := p.readingsAt(t), recorded.correction(t)
	if p.smoother != nil {
		p.smoother.stepBack(recorded, t, f, r.h, c.gain)
	}
	c.gain = c.gain.Rows(program.Range(0, p.n))
	before, noise := now.beforeUpdate(r.h, c)
	if p.careful != nil {
		before.n, noise.n = p.careful.stepBack(f, r.h, c)
	} else if p.gradient != nil {
		requireNoCancellation(noise.n.Diagonal(), c.gain.T().Square().Times(now.n.Diagonal()))
	}
	if p.start != nil {
		p.start.byState.note(p.later)
		p.start.byNoise.note(noise)
	}
	p.gradient.addReadings(t, r, noise, c.gain, f, x, p.careful != nil)
	p.later.r.Set(before.r)
	p.later.n.Set(before.n)
}

// beforeMove returns the adjoint of the filtered state at step t, and the smoothed state.
func (p *backwardPass) beforeMove(recorded tape, t program.Span, f program.Value, moves bool) (now adjoint, x smoothed) {
	now, nf := p.later.beforeMove(f)
	if p.smoother != nil {
		x = p.smoother.at(recorded, t, now, nf)
	}
	if moves {
		p.gradient.addMove(p.moveInto(t.Shifted(1)), p.later, x)
	}
	return now, x
}

// toPrior ends the gradient, with the move before the first step if there is one.
func (p *backwardPass) toPrior(recorded tape) {
	prior := p.later
	if p.firstMove() == 0 && p.steps > 0 {
		prior, _ = p.beforeMove(recorded, program.At(-1), p.dynamicsInto(program.At(0)).f, true)
	}
	if careful, ok := p.smoother.(factoredSmoother); ok {
		prior.r = careful.refinedAtPrior(prior.r)
	} else if p.start != nil {
		prior = p.start.priorAdjoint(prior)
	}
	p.gradient.finish(prior)
}
