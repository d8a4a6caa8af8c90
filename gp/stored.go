package gp

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/schur/schur/engine"
)

// fittedFormat is the version of storedFit. Without one, JSON holds only the exported fields.
const fittedFormat = 1

type storedFit[T engine.Float] struct {
	Format int
	Summary[T]
	Status []engine.Status
	Redone int

	Kernel                         Kernel
	Approximation                  Approximation
	Lengthscale, Variance, Mean    engine.Batch[T]
	Points, Seen, L, Weights, C, D engine.Batch[T]
}

// MarshalJSON writes all that later calls need.
func (f Fitted[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedFit[T]{
		fittedFormat, f.Summary, f.Status, f.Redone, f.form.kernel, f.form.approximation,
		f.lengthscale, f.variance, f.priorMean, f.points, f.seen, f.l, f.weights, f.c, f.d,
	})
}

// UnmarshalJSON reads what [Fitted.MarshalJSON] wrote.
func (f *Fitted[T]) UnmarshalJSON(text []byte) error {
	var s storedFit[T]
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	if s.Format > fittedFormat {
		return fmt.Errorf("the fitted process has format %d, but this release reads only up to %d", s.Format, fittedFormat)
	}
	if exact := !s.Seen.IsAbsent(); !s.L.IsAbsent() && (exact != s.C.IsAbsent() || exact != s.D.IsAbsent()) {
		return errors.New("the fitted process is damaged: it should have either Seen, or both C and D")
	}
	*f = Fitted[T]{
		s.Summary, s.Status, s.Redone, form{s.Kernel, s.Approximation},
		s.Lengthscale, s.Variance, s.Mean, s.Points, s.Seen, s.L, s.Weights, s.C, s.D,
	}
	return nil
}
