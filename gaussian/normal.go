// Package gaussian computes with batches of multivariate normal distributions: densities,
// draws, conditioning, Kalman updates and filters, products, quotients and maxima.
//
// Its functions follow the rules of package [engine]: they run on any backend, in either
// precision; operands are batched or shared; results go into a value that the caller owns;
// and a member that fails gets a status and NaN, while the call returns an
// [*engine.BatchError].
//
// In observations, NaN means "not observed". That gives members different observed sets, or
// different numbers of readings. The result is that of the smaller problem, and whatever
// belongs to a gap (its row of H, its noise) is ignored, even if it is NaN. Members that
// share their covariances and their gaps share one factorization.
package gaussian

import (
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Normal is a normal distribution in n dimensions for each member. Give Mean and one form
// of its covariance. Every function takes Cov; those that take another form say so. Only the
// lower triangle of Cov or Precision is read.
type Normal[T engine.Float] struct {
	Mean engine.Batch[T] // n
	Cov  engine.Batch[T] // n×n

	Precision engine.Batch[T] // the inverse of the covariance
	ZDiag, U  engine.Batch[T] // the covariance diag(ZDiag) + UUᵀ, with U n×m; ZDiag may be a scalar
}

// form is a set of ways to give a covariance.
type form uint8

const (
	covariance form = 1 << iota
	precision
	factorModel
)

func (n Normal[T]) form() form {
	var f form
	if !n.Cov.IsAbsent() {
		f |= covariance
	}
	if !n.Precision.IsAbsent() {
		f |= precision
	}
	if !n.ZDiag.IsAbsent() || !n.U.IsAbsent() {
		f |= factorModel
	}
	return f
}

// inputs describes n, which may have Cov or one of the other forms.
func (n Normal[T]) inputs(others form) ([]run.Input[T], error) {
	mean := operand.In("mean", "n", run.Required, n.Mean)
	switch f := n.form(); {
	case f&^covariance == 0:
		return []run.Input[T]{mean, operand.In("cov", "n,n", run.Triangle, n.Cov)}, nil
	case f&(f-1) != 0:
		return nil, run.BadOperand("give only one of cov, precision, and z_diag with u")
	case f&others == 0:
		return nil, run.BadOperand("this operation needs the covariance as cov[n,n]")
	case f == precision:
		return []run.Input[T]{mean, operand.In("precision", "n,n", run.Triangle, n.Precision)}, nil
	}
	return []run.Input[T]{mean, operand.In("u", "n,m", run.Required, n.U), operand.In("z_diag", "n", run.Repeats, n.ZDiag)}, nil
}

// outputs lists every field, so that a result never keeps a form from before.
func (n *Normal[T]) outputs(others ...run.Output[T]) []run.Output[T] {
	return append(others, operand.Out("mean", &n.Mean), operand.Out("cov", &n.Cov),
		operand.Out("precision", &n.Precision), operand.Out("z_diag", &n.ZDiag), operand.Out("u", &n.U))
}

// moments is a Normal within a program.
type moments struct {
	mean program.Value
	cov  program.Symmetric
}

func readMoments(b *program.Builder) moments { return moments{b.Matrix("mean"), b.Symmetric("cov")} }

func (m moments) output() {
	m.mean.Builder().Output("mean", m.mean)
	m.mean.Builder().Output("cov", m.cov)
}

// settle returns a covariance that was computed from terms whose variances had the given
// sizes. A variance below zero becomes zero if loss times the tolerable rounding error
// explains it, and else fails the member.
func settle(cov program.Symmetric, sizes, loss program.Value) program.Symmetric {
	b := loss.Builder()
	sizes.MulAdd(loss.Scale(b.Tolerable()*b.Epsilon()), cov.Diagonal()).Neg().RequireAtMost(0, engine.NotPositiveDefinite)
	cov = cov.Clone()
	cov.Diagonal().Set(cov.Diagonal().Max(b.Const(0)))
	return cov
}

// updateLimit is the greatest guard with which a shortcut's result is kept.
func updateLimit(b *program.Builder) float64 { return b.Tolerable() / 4 }
