package gp

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/stored"
)

func init() {
	stored.Register((*Fitted[float64]).stored, (*Fitted[float64]).restore)
	stored.Register((*Fitted[float32]).stored, (*Fitted[float32]).restore)
}

// The versions of storedFit. Without one, JSON holds only the exported fields. A Prior's fit is still
// written as the first, so that earlier releases read it.
const priorFormat, modelFormat = 1, 2

// A storedFit is a Fitted in JSON, and in the files of package store.
type storedFit[T engine.Float] struct {
	Format int
	Summary[T]
	Status []engine.Status
	Redone int

	Kernel                         Kernel
	Approximation                  Approximation
	Lengthscale, Variance, Mean    engine.Batch[T]
	Points, Seen, L, Weights, C, D engine.Batch[T]

	// A Model has these, in the place of Kernel. JSON would write a Term, whose kernels are bytes, in base 64.
	Terms  [][]int         `json:",omitzero"`
	Basis  int             `json:",omitzero"`
	Period engine.Batch[T] `json:",omitzero"`
}

// MarshalJSON writes all that later calls need.
func (f Fitted[T]) MarshalJSON() ([]byte, error) { return json.Marshal(f.stored()) }

func (f *Fitted[T]) stored() *storedFit[T] {
	s := &storedFit[T]{
		priorFormat, f.Summary, f.Status, f.Redone, f.form.kernel, f.form.approximation,
		f.lengthscale, f.variance, f.priorMean, f.points, f.seen, f.l, f.weights, f.c, f.d, nil, f.form.basis, f.period,
	}
	for _, term := range f.form.terms {
		s.Format, s.Terms = modelFormat, append(s.Terms, converted[int](term))
	}
	return s
}

func converted[To, From Kernel | int](from []From) (to []To) {
	for _, x := range from {
		to = append(to, To(x))
	}
	return to
}

// UnmarshalJSON reads what [Fitted.MarshalJSON] wrote.
func (f *Fitted[T]) UnmarshalJSON(text []byte) error {
	var s storedFit[T]
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	return f.restore(&s)
}

// restore checks what the shapes of later calls would not show.
func (f *Fitted[T]) restore(s *storedFit[T]) error {
	const subject = "the fitted process"
	if err := stored.CheckFormat(subject, s.Format, modelFormat); err != nil {
		return err
	}
	if exact := !s.Seen.IsAbsent(); !s.L.IsAbsent() && (exact != s.C.IsAbsent() || exact != s.D.IsAbsent()) {
		return stored.Damaged(subject, errors.New("it should have either Seen, or both C and D"))
	}
	form := form{kernel: s.Kernel, approximation: s.Approximation, basis: s.Basis}
	for _, term := range s.Terms {
		if slices.ContainsFunc(term, func(kernel int) bool { return kernel < 0 || kernel > int(Periodic) }) {
			return stored.Damaged(subject, fmt.Errorf("the term %v has an unknown kernel", term))
		}
		form.terms = append(form.terms, converted[Kernel](term))
	}
	if form.isModel() && !s.C.IsAbsent() || !form.isModel() && s.Basis != 0 {
		return stored.Damaged(subject, errors.New("it may have Basis only with Terms, and C only without"))
	}
	*f = Fitted[T]{
		s.Summary, s.Status, s.Redone, form,
		s.Lengthscale, s.Variance, s.Period, s.Mean, s.Points, s.Seen, s.L, s.Weights, s.C, s.D,
	}
	return nil
}
