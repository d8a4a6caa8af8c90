package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Slopes are the results of a filter, and the derivatives of each member's LogEvidence. Each is shaped
// like its operand, and absent if that is. The derivative G by a symmetric Q is symmetric, so that the change
// is Σᵢⱼ Gᵢⱼ·dQᵢⱼ. Those by whatever is ignored, such as a gap, are zero.
type Slopes[T engine.Float] struct {
	Posterior[T]
	ByMean, ByCov               engine.Batch[T] // the prior's
	ByF, ByQ, ByDrift           engine.Batch[T]
	ByH, ByR, ByRDiag, ByOffset engine.Batch[T]
	BySeries                    engine.Batch[T]
}

// Close releases whatever lives on a device.
func (d *Slopes[T]) Close() error { return run.Close(d.Posterior.outputs(d.outputs(nil))) }

// Clone returns a copy with memory of its own.
func (d Slopes[T]) Clone() Slopes[T] {
	run.Detach(&d.Status, d.Posterior.outputs(d.outputs(nil)))
	return d
}

func (d *Slopes[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("grad_mean", &d.ByMean), run.Out("grad_cov", &d.ByCov),
		run.Out("grad_f", &d.ByF), run.Out("grad_q", &d.ByQ), run.Out("grad_drift", &d.ByDrift),
		run.Out("grad_h", &d.ByH), run.Out("grad_r", &d.ByR), run.Out("grad_r_diag", &d.ByRDiag),
		run.Out("grad_offset", &d.ByOffset), run.Out("grad_series", &d.BySeries))
}

var wantNoiseOnly = run.NewSwitch()

// WithNoiseOnly makes [Gradient] find only the derivatives by Q and by R or RDiag. Those need no
// smoothed states, and so take less time and memory.
func WithNoiseOnly() engine.Option { return wantNoiseOnly.TurnOn }

// Gradient is [Filter], with the derivatives of the log evidence by every operand. One backward pass finds
// them all, at about the cost of [Smooth]. To fit variances, give it [WithLastOnly] and [WithNoiseOnly].
func Gradient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Slopes[T], prior Normal[T], model StateSpace[T], series engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "filter-gradient", options)
	model.describe(call, &prior, series)
	var filtered *Posterior[T]
	if out != nil {
		call.Outputs, filtered = out.outputs(call.Outputs), &out.Posterior
	}
	return filtered.compute(ctx, call, func(c run.Choices) []gaps.Route {
		wanted := ofStates
		if c.Has(wantNoiseOnly) {
			wanted = ofNoise
		}
		return overSeries(call, c, wanted, func(f *filter) {
			f.run(newReport(f.system, c.Has(wantLastOnly)))
			(&backwardPass{filter: f, gradient: newGradient(f.system, wanted == ofStates)}).run()
		})
	})
}

// A gradient collects the derivatives during a backward pass. A nil one collects nothing.
type gradient struct {
	*system
	whole                                          bool // or only those by the noise
	byF, byQ, byDrift, byH, byR, byRDiag, byOffset derivative
	bySeries                                       derivative
}

func newGradient(s *system, whole bool) *gradient {
	g := &gradient{system: s, whole: whole, byQ: s.derivative("grad_q", s.q), byR: s.derivative("grad_r", s.r), byRDiag: s.derivative("grad_r_diag", s.rDiag)}
	g.byQ.symmetric, g.byR.symmetric = true, true
	if whole {
		g.byF, g.byDrift = s.derivative("grad_f", s.f), s.derivative("grad_drift", s.drift)
		g.byH, g.byOffset = s.derivative("grad_h", s.h), s.derivative("grad_offset", s.offset)
		g.bySeries = s.derivative("grad_series", operand{all: s.series, given: true, perStep: true})
	}
	return g
}

// addMove takes the adjoint of a prediction, and the state x that it was made from. The derivative by F is rx̂ᵀ − NFΣ.
func (g *gradient) addMove(entry program.Span, predicted adjoint, x smoothed) {
	if g == nil {
		return
	}
	g.byQ.addSymmetric(entry, predicted.byCov())
	if g.whole {
		g.byF.add(entry, x.cross.Neg().PlusProduct(predicted.r, x.affine.T()))
		byDrift, _ := valueAndLoadings(predicted.r)
		g.byDrift.add(entry, byDrift)
	}
}

// addReadings takes the adjoint u, D of their noise, and the move f that follows them. The derivative
// by H is ux̂ᵀ less the covariance of u with the state, which is Kᵀ − (FK)ᵀNFΣ.
func (g *gradient) addReadings(t program.Span, r readings, noise adjoint, gain, f program.Value, x smoothed, careful bool) {
	if g == nil {
		return
	}
	byR := r.mask.Block(noise.byCov())
	g.byR.addSymmetric(t, byR)
	if g.rDiag.given && !g.rDiag.perStep && g.rDiag.all.Height() == 1 {
		g.byRDiag.add(t, byR.Diagonal().Sum())
	} else {
		g.byRDiag.add(t, byR.Diagonal())
	}
	if g.whole {
		cross := gain.T().MinusProduct(f.Times(gain).T(), x.cross)
		if careful {
			cross = r.refinedCross(cross, x.cov)
		}
		g.byH.add(t, cross.Neg().PlusProduct(noise.r, x.affine.T()))
		byOffset, _ := valueAndLoadings(noise.r)
		g.byOffset.add(t, byOffset)
		g.bySeries.add(t, g.Const(0).Sub(byOffset))
	}
}

// refinedCross takes the covariance of u with a state whose smoothed covariance is Σ̂. As it was found, it loses
// digits under the huge gains of a vague prior. It is also R⁻¹HΣ̂, which loses them only if a sensor is precise.
func (r readings) refinedCross(cross program.Value, smoothed program.Symmetric) program.Value {
	b, seen := cross.Builder(), r.h.Times(smoothed.Full())
	direct, loss := seen.Div(r.variances), r.termSizes(smoothed.Diagonal()).Div(r.variances).Greatest()
	if r.correlated {
		noise := r.r.TryCholesky()
		direct, loss = noise.Solve(seen), loss.Mul(noise.Loss)
	}
	return loss.Less(b.Const(lossLimit(b))).Select(direct, cross)
}

// finish takes the adjoint of the prior.
func (g *gradient) finish(prior adjoint) {
	for _, d := range []derivative{g.byF, g.byQ, g.byDrift} {
		if d.perStep && g.firstMove() > 0 && g.steps > 0 {
			d.all.Rows(program.At(g.steps - 1).Blocks(max(1, d.rows))).Set(g.Const(0))
		}
	}
	for _, d := range []derivative{g.byF, g.byQ, g.byDrift, g.byH, g.byR, g.byRDiag, g.byOffset} {
		d.output()
	}
	if g.whole {
		known := gaps.Complete(g.Builder, g.n)
		if g.isDiffuse() {
			known = gaps.Where(g.diffuse).Opposite()
		}
		g.Output("grad_mean", known.Keep(prior.r))
		g.Output("grad_cov", known.Block(prior.byCov()))
	}
}

// A derivative is that by one operand: an output with a place for each step, or else a sum over the steps.
type derivative struct {
	operand
	name      string
	symmetric bool
	total     posterior.Total
	long      bool // whether the sum has so many terms that it must carry its rounding error along
}

func (s *system) derivative(name string, by operand) derivative {
	d := derivative{operand: by, name: name, long: float64(s.steps) > s.Tolerable()}
	switch rows, cols := by.all.Dims(); {
	case by.perStep:
		d.all = s.Result(name, rows, cols)
	case by.given:
		d.total = posterior.NewMatrixTotal(s.Builder, rows, cols)
	}
	return d
}

func (d derivative) add(t program.Span, v program.Value) {
	switch {
	case d.perStep && d.rows == 0 && d.all.Height() > 0:
		d.all.Rows(t).Set(v.T())
	case d.perStep:
		d.at(t).Set(v)
	case d.given && d.long:
		d.total.Add(v)
	case d.given:
		d.total.Sum.Set(d.total.Sum.Add(v))
	}
}

func (d derivative) addSymmetric(t program.Span, s program.Symmetric) {
	if d.perStep || d.long || !d.given {
		d.add(t, s.Full())
		return
	}
	sum := d.total.Sum.AsSymmetric()
	sum.Set(sum.Add(s))
}

func (d derivative) output() {
	switch {
	case d.perStep || !d.given:
	case d.symmetric:
		d.all.Builder().Output(d.name, d.total.Sum.AsSymmetric())
	default:
		d.all.Builder().Output(d.name, d.total.Sum)
	}
}
