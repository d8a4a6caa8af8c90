package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// predict completes the subjects' models at their best points.
func (b *batch) predict(ctx context.Context, subjects []*subject) error {
	var out gp.Prediction[float64]
	var at []float64
	for bucket := range buckets(subjects, (*subject).targets, b.columns()+2) {
		targets := max(1, bucket[len(bucket)-1].targets())
		at = at[:0]
		for _, s := range bucket {
			b.add(s, s.summits[0])
			at = s.trend.appendPoints(at, s.At, b.Dimensions, targets)
		}
		if err := b.regress(ctx, &out, engine.Matrices(at, len(bucket), targets, b.columns())); fatal(err) != nil {
			return err
		}
		for member, s := range bucket {
			if status := out.Status[member]; status != engine.Solved {
				s.fail(fmt.Errorf("has a posterior that is %v", status))
			} else {
				s.restore(&out, member)
			}
		}
	}
	return nil
}

func (b *batch) regress(ctx context.Context, out *gp.Prediction[float64], at engine.Batch[float64]) error {
	model, data := b.take()
	if b.usesPrior() {
		return gp.Regress(ctx, b.Engine, out, b.asPrior(model), data, at, gp.WithLeaveOneOut())
	}
	return model.Regress(ctx, b.Engine, out, data, at, gp.WithLeaveOneOut())
}

// restore writes a member's results to the model, in the units of the readings.
func (s *subject) restore(out *gp.Prediction[float64], member int) {
	m, n := s.model, s.readings()
	m.Terms, m.Noise = s.fittedTerms(s.summits[0]), s.kernel.noise(s.summits[0])*s.unit*s.unit
	m.Lengthscale, m.Variance = m.Terms[0].Lengthscales[0], m.Terms[0].Variance
	m.Reverts, m.UnseenPeriod = s.basis() == 0 && s.reachesFar(m.Terms), s.unseenPeriod()
	m.LogEvidence = out.LogEvidence.Data()[member] - float64(n)*math.Log(s.unit)
	s.trend.restore(m, out.Coefficients.At(member), out.CoefficientCov.At(member), s.unit)
	m.LOOError = s.leftOutError(out.LOOMean.At(member)[:n])
	m.Mean, m.Deviation = make([]float64, s.targets()), make([]float64, s.targets())
	mean, variance := out.Mean.At(member), out.Variance.At(member)
	for i := range m.Mean {
		m.Mean[i], m.Deviation[i] = m.PriorMean+s.unit*mean[i], s.unit*math.Sqrt(variance[i])
	}
}

// leftOutError returns the root mean square error of the readings that the others can predict.
func (s *subject) leftOutError(predicted []float64) float64 {
	errors := slices.DeleteFunc(floats.SubTo(make([]float64, len(s.Y)), s.Y, predicted), math.IsNaN)
	return s.unit * floats.Norm(errors, 2) / math.Sqrt(float64(len(errors)))
}

func (s *subject) fittedTerms(at point) (terms []FittedTerm) {
	lengthscales, d := appendExp(nil, s.kernel.logLengthscales(at)), len(s.axes)
	for t, term := range s.kernel {
		fitted := FittedTerm{Term: term, Variance: math.Exp(s.kernel.logVariances(at)[t]) * s.unit * s.unit}
		for _, f := range term {
			own := lengthscales[:d:d]
			if lengthscales = lengthscales[d:]; f.isPeriodic() {
				own = own[:1]
			}
			fitted.Lengthscales = append(fitted.Lengthscales, own)
		}
		terms = append(terms, fitted)
	}
	return terms
}

// reachesFar reports whether a target lies beyond the readings by more than their span, or than a lengthscale of the greatest term.
func (s *subject) reachesFar(terms []FittedTerm) bool {
	greatest, d := slices.MaxFunc(terms, func(a, b FittedTerm) int { return cmp.Compare(a.Variance, b.Variance) }), len(s.axes)
	for k, a := range s.axes {
		reach, column := math.Exp(a.span), s.column(k, d)
		for i, f := range greatest.Term {
			if !f.isPeriodic() {
				reach = min(reach, greatest.Lengthscales[i][k])
			}
		}
		low, high := floats.Min(column), floats.Max(column)
		for x := range slices.Chunk(s.At, d) {
			if low < high && max(low-x[k], x[k]-high) > reach {
				return true
			}
		}
	}
	return false
}

// unseenPeriod finds a period that is likely to be in the wrong unit.
func (s *subject) unseenPeriod() float64 {
	const rounding = 1e-9
	for _, f := range s.kernel.factors() {
		if f.isPeriodic() && (math.Log(f.Period) <= s.axes[0].usualGap+rounding || math.Log(f.Period) > s.axes[0].span) {
			return f.Period
		}
	}
	return 0
}
