// Package gp does Gaussian process regression on batches: exactly in O(n³), or with m inducing
// points in O(nm²). A [Prior] has one kernel and a constant mean. A [Model] adds sums and products of
// kernels, seasons, trends, and nearest neighbours for large data.
//
// [Regress] goes from data to predictions in one program, which is the fastest way. [Fit] keeps
// the factorization as a value, to predict from, add to, sample and score candidates with.
//
// The functions follow the rules of package [engine]: they run on any backend, in either
// precision; operands are batched or shared; results go into a value that the caller owns;
// and a member that fails gets a status and NaN, while the call returns an
// [*engine.BatchError]. A member fails with [engine.NotPositiveDefinite] if a variance is
// negative, a lengthscale is not positive, or K + noise is singular, as it is for a point
// that is repeated without noise.
//
// Coordinates are subtracted before they are scaled, so timestamps lose nothing in float64.
// For float32, centre them before narrowing them, and see that they span no more than a few
// hundred lengthscales: a coordinate is rounded by 6·10⁻⁸ of its size before this package sees it.
package gp

import (
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// A Prior is a Gaussian process over d dimensions, with a constant mean.
type Prior[T engine.Float] struct {
	Kernel      Kernel
	Lengthscale engine.Batch[T] // d, or a scalar for all dimensions
	Variance    engine.Batch[T] // a scalar: that of the process at any point
	Mean        engine.Batch[T] // a scalar; zero if absent

	// Inducing holds m×d points through which the data are seen: Q = K_fu K_uu⁻¹ K_uf stands
	// in for their covariance K, and no n×n matrix is formed. K_uu gets the jitter that it
	// needs. Without them, regression is exact.
	Inducing      engine.Batch[T]
	Approximation Approximation
}

// An Approximation says what becomes of K − Q. All keep the exact prior at the test points.
type Approximation uint8

const (
	// VFE predicts as DTC does, and lowers the evidence by ½Σ(K − Q)ᵢᵢ/noiseᵢ to a bound on
	// the exact one (Titsias, 2009).
	VFE Approximation = iota
	// DTC drops it.
	DTC
	// FITC adds its diagonal to the noise.
	FITC
)

// Data are noisy readings of the process. A NaN in Y means "not observed", which gives members
// different numbers of points; that row of X and its noise are then ignored, even if NaN.
type Data[T engine.Float] struct {
	X     engine.Batch[T] // n×d
	Y     engine.Batch[T] // n
	Noise engine.Batch[T] // n variances, or a scalar for all points
}

func (d *Data[T]) describe(call *run.Call[T]) {
	call.Read(run.In("X", "n,d", run.PerObservation, d.X), run.In("Y", "n", run.Observations, d.Y),
		run.In("Noise", "n", run.PerObservation|run.Repeats, d.Noise))
}

func (p *Prior[T]) describe(call *run.Call[T]) {
	switch {
	case p.Kernel == Periodic:
		call.Refuse("the periodic kernel needs a period, which only a Model has")
	case p.Kernel > Periodic:
		call.Refuse("there is no kernel %d", p.Kernel)
	case p.Approximation > FITC:
		call.Refuse("there is no approximation %d", p.Approximation)
	}
	call.Vary(int(p.Kernel), int(p.Approximation))
	call.Read(run.In("Lengthscale", "d", run.Repeats, p.Lengthscale), run.In("Variance", "", run.Required, p.Variance),
		run.In("Mean", "", run.Optional, p.Mean), run.In("Inducing", "m,d", run.Optional, p.Inducing))
}

// A form is the part of a Prior or a Model that is no operand, and so is written into its programs.
type form struct {
	kernel        Kernel // of a Prior
	approximation Approximation

	terms []Term // of a Model
	basis int
}

func (f form) isModel() bool { return f.terms != nil }

func (p *Prior[T]) form() form { return form{kernel: p.Kernel, approximation: p.Approximation} }

var wantFullCov, wantLeaveOneOut, skipEvidence = run.NewSwitch(), run.NewSwitch(), run.NewSwitch()

// WithFullCov makes [Regress] and [Predict] return the covariance of the test points too.
func WithFullCov() engine.Option { return wantFullCov.TurnOn }

// WithLeaveOneOut makes [Regress] and [Fit] predict each reading from all the others.
func WithLeaveOneOut() engine.Option { return wantLeaveOneOut.TurnOn }

// WithoutEvidence lets [Model.Regress] with neighbours leave LogEvidence absent. Without a trend, it then
// solves only the test points' neighbourhoods, and not one for each reading too.
func WithoutEvidence() engine.Option { return skipEvidence.TurnOn }
