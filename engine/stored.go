package engine

import (
	"encoding/json"
	"errors"

	"github.com/schur/schur/internal/stored"
)

func init() {
	stored.Register((*WoodburyFactor[float64]).stored, (*WoodburyFactor[float64]).restore)
	stored.Register((*WoodburyFactor[float32]).stored, (*WoodburyFactor[float32]).restore)
}

// woodburyFormat is the version of storedWoodbury. Without one, JSON holds only the exported fields.
const woodburyFormat = 1

// A storedWoodbury is a WoodburyFactor in JSON, and in the files of package store.
type storedWoodbury[T Float] struct {
	Format         int
	LogDet, Sign   Batch[T]
	Status         []Status
	Redone         int
	Sum            LowRankSum[T]
	Core, Loadings Batch[T]
}

// MarshalJSON writes all that a solve needs, the operands included.
func (f WoodburyFactor[T]) MarshalJSON() ([]byte, error) { return json.Marshal(f.stored()) }

func (f *WoodburyFactor[T]) stored() *storedWoodbury[T] {
	return &storedWoodbury[T]{woodburyFormat, f.LogDet, f.Sign, f.Status, f.Redone, f.sum, f.core, f.loadings}
}

// UnmarshalJSON reads what [WoodburyFactor.MarshalJSON] wrote.
func (f *WoodburyFactor[T]) UnmarshalJSON(text []byte) error {
	var s storedWoodbury[T]
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	return f.restore(&s)
}

// restore checks what the shapes of later calls would not show.
func (f *WoodburyFactor[T]) restore(s *storedWoodbury[T]) error {
	const subject = "the Woodbury factorization"
	if err := stored.CheckFormat(subject, s.Format, woodburyFormat); err != nil {
		return err
	}
	if !s.Sum.U.IsAbsent() && s.Sum.W.IsAbsent() != s.Loadings.IsAbsent() {
		return stored.Damaged(subject, errors.New("it should have both W and Loadings, or neither"))
	}
	*f = WoodburyFactor[T]{LogDet: s.LogDet, Sign: s.Sign, Status: s.Status, Redone: s.Redone, sum: s.Sum, core: s.Core, loadings: s.Loadings}
	return nil
}
