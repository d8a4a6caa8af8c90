package fit

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

const (
	mostPadding   = 1.15    // the longest of a bucket over its shortest: at most 1.5 times the arithmetic
	bucketNumbers = 1 << 20 // the operands of one call, which then stay in cache
)

// buckets sorts the subjects by a length, and yields runs of about the same. Each subject
// takes the given width in numbers for each unit of its length.
func buckets(subjects []*subject, length func(*subject) int, width int) iter.Seq[[]*subject] {
	slices.SortStableFunc(subjects, func(a, b *subject) int { return length(a) - length(b) })
	return func(yield func([]*subject) bool) {
		for rest := subjects; len(rest) > 0; {
			longest, end := int(mostPadding*float64(length(rest[0]))), 1
			for end < len(rest) && length(rest[end]) <= longest && end*longest*width < bucketNumbers {
				end++
			}
			if !yield(slices.Clone(rest[:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// A batch gathers the operands of a call: a member for each subject and point that is added.
type batch struct {
	Fitter
	subjects []*subject
	length   int               // to which every series is padded, with gaps
	model    gp.Model[float64] // without the operands that are gathered
	periods  []float64

	x, y, lengthscale, variance, noise []float64
	learntNoise                        []float64 // of each member that was last taken
	slopes                             gp.Slopes[float64]
}

func newBatch(f Fitter, bucket []*subject) *batch {
	b := &batch{Fitter: f, subjects: slices.Clone(bucket), length: bucket[len(bucket)-1].readings()}
	b.model.Basis, b.model.Neighbours = bucket[0].basis(), f.Neighbours
	for _, term := range f.Kernel {
		var kernels gp.Term
		for _, factor := range term {
			if kernels = append(kernels, factor.Kernel); factor.isPeriodic() {
				b.periods = append(b.periods, factor.Period)
			}
		}
		b.model.Terms = append(b.model.Terms, kernels)
	}
	return b
}

func (b *batch) columns() int { return b.Dimensions + b.model.Basis }

// usesPrior reports whether the batch takes the leaner programs of a gp.Prior.
func (b *batch) usesPrior() bool { return b.plain && !b.hasNeighbours(b.length) }

func (b *batch) add(s *subject, at point) {
	if len(b.y) == 0 {
		b.learntNoise = b.learntNoise[:0]
	}
	b.x = s.trend.appendPoints(b.x, s.X, b.Dimensions, b.length)
	b.y = appendPadded(b.y, s.Y, b.length, math.NaN())
	b.lengthscale, b.variance = appendExp(b.lengthscale, b.Kernel.logLengthscales(at)), appendExp(b.variance, b.Kernel.logVariances(at))
	noise := b.Kernel.noise(at)
	if b.learntNoise = append(b.learntNoise, noise); b.hasErrors {
		for _, known := range s.Errors {
			b.noise = append(b.noise, noise+known*known)
		}
		b.noise = appendPadded(b.noise, nil, b.length-len(s.Errors), noise)
	}
}

// take returns the members that were added, which are good until the next one is.
func (b *batch) take() (gp.Model[float64], gp.Data[float64]) {
	count, model := len(b.learntNoise), b.model
	model.Variance = engine.Vectors(b.variance, count, len(b.Kernel))
	model.Lengthscale = engine.Matrices(b.lengthscale, count, len(b.Kernel.factors()), b.Dimensions)
	if b.periods != nil {
		model.Period = engine.SharedVector(b.periods)
	}
	data := gp.Data[float64]{X: engine.Matrices(b.x, count, b.length, b.columns()), Y: engine.Vectors(b.y, count, b.length), Noise: engine.Scalars(b.learntNoise)}
	if b.hasErrors {
		data.Noise = engine.Vectors(b.noise, count, b.length)
	}
	b.x, b.y, b.lengthscale, b.variance, b.noise = b.x[:0], b.y[:0], b.lengthscale[:0], b.variance[:0], b.noise[:0]
	return model, data
}

// asPrior converts a model of one factor.
func (b *batch) asPrior(m gp.Model[float64]) gp.Prior[float64] {
	return gp.Prior[float64]{Kernel: m.Terms[0][0], Variance: m.Variance, Lengthscale: engine.Vectors(m.Lengthscale.Data(), m.Lengthscale.Count(), b.Dimensions)}
}

func appendPadded(dst, values []float64, length int, padding float64) []float64 {
	dst = append(dst, values...)
	for range length - len(values) {
		dst = append(dst, padding)
	}
	return dst
}

// fatal drops an error that only says that some members failed, since their results say so too.
func fatal(err error) error {
	if _, someFailed := errors.AsType[*engine.BatchError](err); someFailed {
		return nil
	}
	return err
}
