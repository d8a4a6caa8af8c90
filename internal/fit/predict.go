package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// predict completes the subjects' models at their best points.
func (b *batch) predict(ctx context.Context, subjects []*subject) error {
	var out gp.Prediction[float64]
	var at []float64
	for bucket := range buckets(subjects, (*subject).targets, b.Dimensions+2) {
		targets := max(1, bucket[len(bucket)-1].targets())
		at = at[:0]
		for _, s := range bucket {
			b.add(s, s.best)
			at = appendPadded(at, s.At, targets*b.Dimensions, 0)
		}
		prior, data := b.take()
		err := gp.Regress(ctx, b.Engine, &out, prior, data, engine.Matrices(at, len(bucket), targets, b.Dimensions), gp.WithLeaveOneOut())
		if fatal(err) != nil {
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

// restore writes a member's results to the model, in the units of the readings.
func (s *subject) restore(out *gp.Prediction[float64], member int) {
	m, n := s.model, s.readings()
	for _, logLengthscale := range s.best.logLengthscales() {
		m.Lengthscale = append(m.Lengthscale, math.Exp(logLengthscale))
	}
	m.Variance, m.Noise = s.best.variance()*s.unit*s.unit, s.best.noise()*s.unit*s.unit
	m.LogEvidence = out.LogEvidence.Data()[member] - float64(n)*math.Log(s.unit)
	m.LOOError = s.unit * floats.Distance(s.Y, out.LOOMean.At(member)[:n], 2) / math.Sqrt(float64(n))
	m.Mean, m.Deviation = make([]float64, s.targets()), make([]float64, s.targets())
	mean, variance := out.Mean.At(member), out.Variance.At(member)
	for i := range m.Mean {
		m.Mean[i], m.Deviation[i] = m.PriorMean+s.unit*mean[i], s.unit*math.Sqrt(variance[i])
	}
}
