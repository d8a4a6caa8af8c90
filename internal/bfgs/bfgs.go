// Package bfgs minimises a smooth function of a few variables within a box.
//
// A search never calls the function. It names a point and is told what was found there, so
// that many searches can share one batch of evaluations.
package bfgs

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	flatGradient   = 1e-6  // no steeper, in every free variable, is a minimum
	leastGain      = 1e-11 // a step that promises less, relative to the value, is lost in rounding
	sufficientGain = 1e-4  // the share of its promise that a step must keep (Armijo)
	longestStep    = 2.0   // in any variable
	mostTrials     = 300
)

// A Box bounds each variable.
type Box struct{ Lower, Upper []float64 }

// A Search is the state of one minimisation.
type Search struct {
	// Best is the lowest point so far, and Value the value there: +Inf until one is known.
	Best  []float64
	Value float64
	// Trial is where the function is wanted next.
	Trial []float64
	Done  bool
	// Trials counts the values that it has been told.
	Trials int

	box       Box
	gradient  []float64 // at Best
	direction []float64
	length    float64   // of the step along direction
	inverse   []float64 // estimates the inverse Hessian
	guessed   bool      // whether inverse stems from the caller's guess
	learnt    bool      // whether inverse holds any curvature that was seen
	blocked   bool      // whether the function failed at the latest trial

	step, change, image []float64 // s, y and Hy of the update
}

// New starts a search at the point of the box that is nearest to start. The first step is
// Newton's for a positive definite guess at the inverse Hessian or, if that is nil, the steepest.
func New(start, inverse []float64, box Box) *Search {
	n := len(start)
	s := &Search{Value: math.Inf(1), box: box, inverse: make([]float64, n*n)}
	s.guessed = copy(s.inverse, inverse) > 0
	block := make([]float64, 7*n)
	for i, v := range []*[]float64{&s.Best, &s.Trial, &s.gradient, &s.direction, &s.step, &s.change, &s.image} {
		*v = block[i*n : (i+1)*n]
	}
	for i, x := range start {
		s.Trial[i] = box.clamp(i, x)
	}
	return s
}

func (b Box) clamp(i int, x float64) float64 { return min(max(x, b.Lower[i]), b.Upper[i]) }

// Tell takes the value and the gradient at Trial, and picks the next one or sets Done.
// A value of NaN means that the function failed there, and shortens the step.
func (s *Search) Tell(value float64, gradient []float64) {
	failed, first := math.IsNaN(value) || floats.HasNaN(gradient), s.Trials == 0
	s.Trials, s.blocked = s.Trials+1, failed
	switch promised := s.promise(); {
	case first && failed:
		s.Done = true
	case failed:
		s.try(s.length / 4)
	case first || value <= s.Value-sufficientGain*promised:
		s.accept(value, gradient, first)
	default: // to the minimum of the parabola through what is known
		s.try(s.length * min(max(promised/(2*(value-s.Value+promised)), 0.1), 0.5))
	}
	s.Done = s.Done || s.Trials >= mostTrials
}

// Converged reports whether the search is done because it can find nothing lower nearby.
func (s *Search) Converged() bool { return s.Done && !s.blocked && s.Trials < mostTrials }

// promise returns the fall from Best to Trial that the gradient predicts.
func (s *Search) promise() float64 { return -floats.Dot(s.gradient, s.step) }

func (s *Search) accept(value float64, gradient []float64, first bool) {
	floats.SubTo(s.change, gradient, s.gradient)
	copy(s.Best, s.Trial)
	s.Value = value
	for i, g := range gradient {
		if s.gradient[i] = g; s.pinned(i) {
			s.gradient[i] = 0
		}
		if s.step[i] == 0 {
			s.change[i] = 0
		}
	}
	if !first {
		s.learn()
	} else if !s.guessed {
		s.forget()
	}
	if s.Done = floats.Norm(s.gradient, math.Inf(1)) <= flatGradient; !s.Done {
		s.aim()
	}
}

// pinned reports whether a variable is at a bound, and the gradient does not lead it away.
func (s *Search) pinned(i int) bool {
	return s.Best[i] == s.box.Lower[i] && s.gradient[i] >= 0 || s.Best[i] == s.box.Upper[i] && s.gradient[i] <= 0
}

// forget makes the next step one of steepest descent, of length 1 at most.
func (s *Search) forget() {
	s.scaleIdentity(1 / max(1, floats.Norm(s.gradient, 2)))
	s.guessed, s.learnt = false, false
}

func (s *Search) scaleIdentity(scale float64) {
	clear(s.inverse)
	for i := range s.Best {
		s.inverse[i*len(s.Best)+i] = scale
	}
}

// learn applies H ← (I − ρsyᵀ)H(I − ρysᵀ) + ρssᵀ, with ρ = 1/sᵀy. Where the function
// curves downwards that would spoil H, so the steps are lengthened instead.
func (s *Search) learn() {
	curvature := floats.Dot(s.step, s.change)
	if curvature <= 1e-8*floats.Norm(s.step, 2)*floats.Norm(s.change, 2) {
		floats.Scale(4*s.length, s.inverse)
		return
	}
	s.learnt = true
	s.apply(s.image, s.change)
	weight, n := 1+floats.Dot(s.change, s.image)/curvature, len(s.step)
	for i, si := range s.step {
		for j, sj := range s.step {
			s.inverse[i*n+j] += (weight*si*sj - si*s.image[j] - s.image[i]*sj) / curvature
		}
	}
}

// apply sets dst to Hv.
func (s *Search) apply(dst, v []float64) {
	for i := range dst {
		dst[i] = floats.Dot(s.inverse[i*len(v):][:len(v)], v)
	}
}

// aim tries the step −Hg in the variables that are free.
func (s *Search) aim() {
	s.apply(s.direction, s.gradient)
	for i := range s.direction {
		if s.direction[i] *= -1; s.pinned(i) {
			s.direction[i] = 0
		}
	}
	s.try(min(1, longestStep/floats.Norm(s.direction, math.Inf(1))))
}

// try sets Trial, or ends the search if no step promises anything.
func (s *Search) try(length float64) {
	s.length = length
	for i, x := range s.Best {
		s.Trial[i] = s.box.clamp(i, x+length*s.direction[i])
	}
	floats.SubTo(s.step, s.Trial, s.Best)
	switch promised := s.promise(); {
	case promised > leastGain*(1+math.Abs(s.Value)):
	case (s.guessed || s.learnt) && s.grazes():
		s.forget()
		s.aim()
	default:
		s.Done = true
	}
}

// grazes reports whether a bound has bent the step, which may then lead uphill.
func (s *Search) grazes() bool {
	for i, x := range s.Best {
		if s.Trial[i] != x+s.length*s.direction[i] {
			return true
		}
	}
	return false
}

// Outlook returns a value that the search is unlikely to get below: twenty times as far down as
// its quadratic model expects. It is −Inf until the model has had a few steps to form.
func (s *Search) Outlook() float64 {
	const fewestTrials, optimism = 4, 20
	if !s.learnt || s.Trials < fewestTrials {
		return math.Inf(-1)
	}
	return s.Value + optimism*floats.Dot(s.gradient, s.direction)/2
}
