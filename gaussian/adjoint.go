package gaussian

import "github.com/schur/schur/internal/program"

// An adjoint sums up what later readings say of a state N(μ, Σ). It is Durbin and Koopman's r and N:
// the log evidence has the derivative r by μ, and ½(rrᵀ − N) by Σ. As a random variable, r has the covariance N.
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

// A backwardPass goes over a filtered series from its end, and finds each state given all the readings.
type backwardPass struct {
	*filter
	later    adjoint  // variables, for the prediction of the step after the present one
	smoother smoother // of the present segment, or nil if no state is wanted
	smoothed *report  // or nil
	gradient *gradient
}

func (p *backwardPass) run() {
	p.later = adjoint{p.Zeros(p.n, 1), p.Zeros(p.n, p.n).AsSymmetric()}
	for i := len(p.segments) - 1; i >= 0; i-- {
		s := p.segments[i]
		p.smoother = p.smootherOf(s)
		if s.to == p.steps && s.to > s.from { // the state does not move from the last step
			s.to--
			p.step(s, program.At(s.to), p.Zeros(p.n, p.n), false)
		}
		p.Loop(s.to-s.from, func(t program.Span) {
			t = t.Reversed(s.to - s.from).Shifted(s.from)
			p.step(s, t, p.dynamicsInto(t.Shifted(1)).f, true)
		})
	}
	if p.gradient != nil {
		p.toPrior()
	}
}

func (p *backwardPass) smootherOf(s segment) smoother {
	x, factored := s.estimator.(factoredEstimator)
	switch {
	case !p.smooths:
		return nil
	case !factored:
		return covarianceSmoother{s.tape, p.smoothed != nil}
	case s.to == p.steps:
		return smoothFromEnd(x, s.tape)
	}
	now, nf := p.later.beforeMove(p.dynamicsInto(program.At(s.to)).f)
	return smoothFromAdjoint(x, s.tape, now, nf)
}

// step goes back over the move f from step t, and then over that step's readings.
func (p *backwardPass) step(s segment, t program.Span, f program.Value, moves bool) {
	now, x := p.beforeMove(t, f, moves)
	p.smoothed.step(t, x.estimate)
	r := p.readingsAt(t)
	c := correction{gain: s.tape.get("gain", t), weighted: s.tape.get("weighted", t), precision: s.tape.get("precision", t).AsSymmetric()}
	before, noise := now.beforeUpdate(r.h, c)
	p.gradient.addReadings(t, r.mask, noise, c.gain, f, x)
	p.later.r.Set(before.r)
	p.later.n.Set(before.n)
	if p.smoother != nil {
		p.smoother.stepBack(t, f, r.h, c.gain)
	}
}

// beforeMove returns the adjoint of the filtered state at step t, and the smoothed state.
func (p *backwardPass) beforeMove(t program.Span, f program.Value, moves bool) (now adjoint, x smoothed) {
	now, nf := p.later.beforeMove(f)
	if p.smoother != nil {
		x = p.smoother.at(t, now, nf)
	}
	if moves {
		p.gradient.addMove(p.moveInto(t.Shifted(1)), p.later, x)
	}
	return now, x
}

// toPrior ends the gradient, with the move before the first step if there is one.
func (p *backwardPass) toPrior() {
	prior, f := p.later, p.Identity(p.n)
	if p.firstMove() == 0 && p.steps > 0 {
		f = p.dynamicsInto(program.At(0)).f
		prior, _ = p.beforeMove(program.At(-1), f, true)
	}
	if careful, ok := p.smoother.(factoredSmoother); ok {
		prior = careful.refinedAtPrior(prior, f)
	}
	p.gradient.finish(prior)
}
