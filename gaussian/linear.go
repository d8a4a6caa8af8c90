package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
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

// perReading names the inputs that hold something for each entry of y.
var perReading = []string{"h", "r", "r_diag", "offset"}

// inputs describes x and the model, followed by the others.
func (l Linear[T]) inputs(x Normal[T], others ...run.Input[T]) ([]run.Input[T], error) {
	if l.R.IsAbsent() == l.RDiag.IsAbsent() {
		return nil, run.BadOperand("give exactly one of r[k,k] and r_diag[k]")
	}
	inputs, err := x.inputs(covariance)
	inputs = append(inputs,
		operand.In("h", "k,n", run.Required, l.H), operand.In("r", "k,k", run.Optional|run.Triangle, l.R),
		operand.In("r_diag", "k", run.Optional|run.Repeats, l.RDiag), operand.In("offset", "k", run.Optional, l.Offset))
	return append(inputs, others...), err
}

// Predict finds the distribution of y, N(Hμ + c, HΣHᵀ + R), in 2kn² + k²n operations.
// A member with a negative variance fails with [engine.NotPositiveDefinite]. It heeds [WithCross].
func Predict[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], x Normal[T], model Linear[T], options ...engine.Option) error {
	inputs, err := model.inputs(x)
	if err != nil {
		return err
	}
	settings := run.Apply(options)
	return out.compute(ctx, e, run.Call[T]{
		Name: "predict", Inputs: inputs, Settings: settings,
		Routes: run.Stages(func(b *program.Builder) { predict(b, settings.Cross) }),
	})
}

func predict(b *program.Builder, withCross bool) {
	x, s := readMoments(b), readSensors(b)
	posterior.RequireVariances(x.cov.Diagonal())
	posterior.RequireVariances(s.variances)
	cov, cross := s.spread(x.cov)
	mean := s.h.Times(x.mean)
	if b.Has("offset") {
		mean = mean.Add(b.Matrix("offset"))
	}
	moments{mean, settle(cov, s.terms(x.cov.Diagonal()), b.Const(1))}.output()
	if withCross {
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
	s := sensors{h: b.Matrix("h")}
	if b.Has("r_diag") {
		s.variances = b.Matrix("r_diag")
		return s
	}
	return s.withNoise(b.Symmetric("r"))
}

func (s sensors) withNoise(r program.Symmetric) sensors {
	return sensors{s.h, r.Diagonal(), r, r.Order() > 1}
}

// spread returns HΣHᵀ + R and HΣ.
func (s sensors) spread(cov program.Symmetric) (program.Symmetric, program.Value) {
	cross := s.h.Times(cov.Full())
	if s.correlated {
		return s.r.PlusProduct(cross, s.h.T()), cross
	}
	return program.SymmetricProduct(cross, s.h.T()).PlusDiagonal(s.variances), cross
}

// terms returns Σⱼ hᵢⱼ²Σⱼⱼ, the size of what adds up to the diagonal of HΣHᵀ.
func (s sensors) terms(variances program.Value) program.Value { return s.h.Square().Times(variances) }

// jittered adds to R the rung's multiple of the mean observed entry of the diagonal of HΣHᵀ + R.
func (s sensors) jittered(rung run.Rung, cov program.Symmetric, mask gaps.Mask) sensors {
	scale := mask.Average(s.h.Times(cov.Full()).RowDots(s.h).Add(s.variances))
	if s.correlated {
		return s.withNoise(rung.Add(s.r, scale))
	}
	s.variances = rung.Raise(s.variances, scale)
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

func (s sensors) read(y program.Value, mask gaps.Mask) readings {
	if b := y.Builder(); b.Has("offset") {
		y = y.Sub(b.Matrix("offset"))
	}
	masked := sensors{h: mask.Keep(s.h), variances: mask.Noise(s.variances)}
	if s.correlated {
		masked = masked.withNoise(mask.Covariance(s.r))
	}
	return readings{masked, mask.Keep(y), s.variances, mask}
}
