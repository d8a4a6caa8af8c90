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
	length   int // to which every series is padded, with gaps

	x, y, lengthscale, variance, noise []float64
	slopes                             gp.Slopes[float64]
}

func newBatch(f Fitter, bucket []*subject) *batch {
	return &batch{Fitter: f, subjects: slices.Clone(bucket), length: bucket[len(bucket)-1].readings()}
}

func (b *batch) add(s *subject, at point) {
	b.x = appendPadded(b.x, s.X, b.length*b.Dimensions, 0)
	b.y = appendPadded(b.y, s.Y, b.length, math.NaN())
	for _, logLengthscale := range at.logLengthscales() {
		b.lengthscale = append(b.lengthscale, math.Exp(logLengthscale))
	}
	b.variance, b.noise = append(b.variance, at.variance()), append(b.noise, at.noise())
}

// take returns the members that were added, which are good until the next one is.
func (b *batch) take() (gp.Prior[float64], gp.Data[float64]) {
	count := len(b.variance)
	prior := gp.Prior[float64]{Kernel: b.Kernel, Lengthscale: engine.Vectors(b.lengthscale, count, b.Dimensions), Variance: engine.Scalars(b.variance)}
	data := gp.Data[float64]{X: engine.Matrices(b.x, count, b.length, b.Dimensions), Y: engine.Vectors(b.y, count, b.length), Noise: engine.Scalars(b.noise)}
	b.x, b.y, b.lengthscale, b.variance, b.noise = b.x[:0], b.y[:0], b.lengthscale[:0], b.variance[:0], b.noise[:0]
	return prior, data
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
