package gaussian

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Linear is the model y = Hx + Offset + noise: k sensors, or the features of a regression.
type Linear[T engine.Float] struct {
	H      engine.Batch[T] // k×n
	R      engine.Batch[T] // k×k, the covariance of the noise, which may be singular
	RDiag  engine.Batch[T] // in place of R, its diagonal: a vector, or a scalar for all of it
	Offset engine.Batch[T] // k; zero if absent
}

// describe adds x and the model to the call's inputs.
func (l *Linear[T]) describe(call *run.Call[T], x *Normal[T]) {
	const optional = run.Optional | run.PerObservation
	if l.R.IsAbsent() == l.RDiag.IsAbsent() {
		call.Refuse("give exactly one of R and RDiag")
	}
	x.describe(call, covariance)
	call.Read(run.In("H", "k,n", run.PerObservation, l.H), run.In("R", "k,k", optional|run.Symmetric, l.R),
		run.In("RDiag", "k", optional|run.Repeats, l.RDiag), run.In("Offset", "k", optional, l.Offset))
}

// Predict finds the distribution of y, N(Hμ + c, HΣHᵀ + R), in 2kn² + k²n operations.
// A member with a negative variance fails with [engine.NotPositiveDefinite]. It heeds [WithCross]
// and [engine.WithCheck].
func Predict[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], x Normal[T], model Linear[T], options ...engine.Option) error {
	call := run.BeginWith(e, "predict", options)
	model.describe(call, &x)
	return out.compute(ctx, call, func(c run.Choices) []run.Route { return run.Stages(func(b *program.Builder) { predict(b, c) }) })
}

func predict(b *program.Builder, c run.Choices) {
	x, s := readMoments(b), readSensors(b)
	posterior.RequireVariances(x.cov.Diagonal())
	posterior.RequireVariances(s.variances)
	checkCovariances(c, x.cov)
	s.checkNoise(c, gaps.Complete(b, s.h.Height()))
	cov, cross := s.predictedCov(x.cov.Full())
	mean := s.h.Times(x.mean)
	if b.Has("Offset") {
		mean = mean.Add(b.Matrix("Offset"))
	}
	moments{mean, clampVariances(cov, s.termSizes(x.cov.Diagonal()), b.Const(1), x.cov.Order())}.output()
	if c.Has(wantCross) {
		b.Output("cross", cross.T())
	}
}

// sensors is a Linear within a program, without its offset.
type sensors struct {
	h          program.Value
	variances  program.Value     // R's diagonal, or a scalar
	r          program.Symmetric // only if correlated
	correlated bool
}

func readSensors(b *program.Builder) sensors {
	s := sensors{h: b.Matrix("H")}
	if b.Has("RDiag") {
		s.variances = b.Matrix("RDiag")
		return s
	}
	return s.withNoise(b.Symmetric("R"))
}

func (s sensors) withNoise(r program.Symmetric) sensors {
	return sensors{s.h, r.Diagonal(), r, r.Order() > 1}
}

// predictedCov returns HΣHᵀ + R and HΣ, given both triangles of Σ.
func (s sensors) predictedCov(cov program.Value) (program.Symmetric, program.Value) {
	cross := s.h.Times(cov)
	if s.correlated {
		return s.r.PlusProduct(cross, s.h.T()), cross
	}
	return program.SymmetricProduct(cross, s.h.T()).PlusDiagonal(s.variances), cross
}

// termSizes returns Σⱼ hᵢⱼ²Σⱼⱼ, the size of what adds up to the diagonal of HΣHᵀ.
func (s sensors) termSizes(variances program.Value) program.Value {
	return s.h.Square().Times(variances)
}

// checkNoise is checkCovariances for the observed block of R. Every method looks at a diagonal one anyway.
func (s sensors) checkNoise(c run.Choices, mask gaps.Mask) {
	if s.correlated {
		checkCovariances(c, mask.Block(s.r))
	}
}

// jittered adds to R the jitter's multiple of jitterScale.
func (s sensors) jittered(mask gaps.Mask, cov program.Symmetric) sensors {
	return s.plusJitter(s.h.Builder().Const(0).PlusJitter(s.jitterScale(mask, cov)))
}

// jitterScale returns the mean observed entry of the diagonal of HΣHᵀ + R. That is for the first
// Σ for which it is not zero; if there is none, nothing gives a scale, and 1 serves.
func (s sensors) jitterScale(mask gaps.Mask, covariances ...program.Symmetric) program.Value {
	scale := s.h.Builder().Const(1)
	for _, cov := range slices.Backward(covariances) {
		mean := mask.Average(s.h.Times(cov.Full()).RowDots(s.h).Add(s.variances))
		scale = mean.Select(mean, scale)
	}
	return scale
}

// plusJitter adds an amount of jitter to R's diagonal.
func (s sensors) plusJitter(amount program.Value) sensors {
	switch {
	case amount.Builder().Jitter.Level == 0:
	case s.correlated:
		return s.withNoise(s.r.PlusDiagonal(amount))
	default:
		s.variances = s.variances.Add(amount)
	}
	return s
}

// readings are sensors and what they showed, less the offset. A gap is a reading of 0 by a
// sensor that sees nothing and has unit noise.
type readings struct {
	sensors
	y     program.Value
	given program.Value // the variances before masking, which may be a scalar
	mask  gaps.Mask
}

func lessOffset(y program.Value) program.Value {
	if b := y.Builder(); b.Has("Offset") {
		return y.Sub(b.Matrix("Offset"))
	}
	return y
}

func (s sensors) read(y program.Value, mask gaps.Mask) readings {
	masked := sensors{h: mask.Keep(s.h), variances: mask.Noise(s.variances)}
	if s.correlated {
		masked = masked.withNoise(mask.Covariance(s.r))
	}
	return readings{masked, mask.Keep(y), s.variances, mask}
}

// innovation returns the readings less their prediction.
func (r readings) innovation(mean program.Value) program.Value { return r.y.MinusProduct(r.h, mean) }

// condition estimates the condition number of the observed block of HΣHᵀ + R, without forming it if it is large.
func (r readings) condition(cov program.Symmetric) program.Value {
	if k, n := r.h.Dims(); k > n && !r.correlated {
		return condition.OfFactorModel(r.variances.Repeated(k, 1), r.h.Times(posterior.Semidefinite(cov).Root()), r.mask)
	}
	innovationCov, _ := r.predictedCov(cov.Full())
	return condition.OfCovariance(innovationCov, r.mask)
}
