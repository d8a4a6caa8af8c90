// Package gaussian computes with batches of multivariate normal distributions: densities,
// draws, conditioning, Kalman updates, filters and smoothers, products, quotients and maxima.
//
// Its functions follow the rules of package [engine]: they run on any backend, in either
// precision; operands are batched or shared; results go into a value that the caller owns;
// and a member that fails gets a status and NaN, while the call returns an
// [*engine.BatchError]. A call overwrites its destination and never an operand; Clone keeps a result.
// Covariances are taken on trust where they are not factored, unless [engine.WithCheck] is given.
//
// In observations, NaN means "not observed". That gives members different observed sets, or
// different numbers of readings. The result is that of the smaller problem, and whatever
// belongs to a gap (its row of H, its noise) is ignored, even if it is NaN. Members that
// share their covariances and their gaps share one factorization.
package gaussian

import (
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Normal is a normal distribution in n dimensions for each member. Give Mean and one form
// of its covariance. Every function takes Cov; those that take another form say so. Only the
// lower triangle of Cov or Precision is read.
type Normal[T engine.Float] struct {
	Mean engine.Batch[T] `npz:"vector"` // n
	Cov  engine.Batch[T] // n×n

	Precision engine.Batch[T] // the inverse of the covariance
	ZDiag     engine.Batch[T] `npz:"vector"` // n, or a scalar: with U, the covariance diag(ZDiag) + UUᵀ
	U         engine.Batch[T] // n×m
}

// form is a set of ways to give a covariance.
type form uint8

const (
	covariance form = 1 << iota
	precision
	factorModel
)

func (n *Normal[T]) form() form {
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

// Clone returns a copy with memory of its own.
func (n Normal[T]) Clone() Normal[T] {
	return Normal[T]{n.Mean.Clone(), n.Cov.Clone(), n.Precision.Clone(), n.ZDiag.Clone(), n.U.Clone()}
}

// Select returns the listed members without a copy, as [engine.Batch.Select] does. To update them in place,
// give it both as the prior and as the Normal of the destination.
func (n Normal[T]) Select(members []int) Normal[T] {
	return Normal[T]{n.Mean.Select(members), n.Cov.Select(members), n.Precision.Select(members), n.ZDiag.Select(members), n.U.Select(members)}
}

// describe adds n to the call's inputs. It may have Cov or one of the other forms.
func (n *Normal[T]) describe(call *run.Call[T], others form) {
	n.describeAs(call, "Mean", "Cov", others)
}

func (n *Normal[T]) describeAs(call *run.Call[T], mean, cov string, others form) {
	call.Read(run.In(mean, "n", run.Required, n.Mean))
	switch f := n.form(); {
	case f&^covariance == 0:
		call.Read(run.In(cov, "n,n", run.Symmetric, n.Cov))
	case f&(f-1) != 0:
		call.Refuse("give only one of Cov, Precision, and ZDiag with U")
	case f&others == 0:
		call.Refuse("this operation needs the covariance as %s, of shape [n,n]", cov)
	case f == precision:
		call.Read(run.In("Precision", "n,n", run.Symmetric, n.Precision))
	default:
		call.Read(run.In("U", "n,m", run.Required, n.U), run.In("ZDiag", "n", run.Repeats, n.ZDiag))
	}
}

// outputs lists every field, so that a result never keeps a form from before.
func (n *Normal[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("mean", &n.Mean), run.Out("cov", &n.Cov),
		run.Out("precision", &n.Precision), run.Out("z_diag", &n.ZDiag), run.Out("u", &n.U))
}

// moments is a Normal within a program.
type moments struct {
	mean program.Value
	cov  program.Symmetric
}

func readMoments(b *program.Builder) moments { return moments{b.Matrix("Mean"), b.Symmetric("Cov")} }

func (m moments) clone() moments { return moments{m.mean.Clone(), m.cov.Clone()} }

func (m moments) output() {
	m.mean.Builder().Output("mean", m.mean)
	m.mean.Builder().Output("cov", m.cov)
}
