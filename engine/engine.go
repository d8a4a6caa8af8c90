// Package engine solves batches of dense linear algebra problems: Cholesky
// factorizations, Schur complements, block systems and Woodbury solves.
//
// An operand is a [Batch]: one matrix for each member, or one that all members share.
// Work on shared operands is done once. Inputs are never written, and only the lower
// triangle of a symmetric or triangular input is read.
//
// Results go into a value that the caller owns. Its memory is reused by the next call,
// unless that would overwrite an input. If every operand is shared, so are the results.
//
// A member that cannot be solved gets a [Status] and NaN for results, and the call
// returns a [*BatchError]; the other members are good. After any other error the results
// mean nothing.
//
// A member for which a shortcut would lose accuracy is noticed and solved again by a careful
// method. Two losses remain, with status [Solved]: an ill-conditioned problem loses digits in
// proportion to its condition number, and so do large terms that cancel inside UWVᵀ.
package engine

import (
	"github.com/schur/schur/internal/run"
)

// Float is the set of precisions.
type Float interface{ float64 | float32 }

// A Backend does an engine's arithmetic. The packages cpu and cuda provide them; the
// interface cannot be implemented outside this module.
type Backend = run.Backend

// An Engine runs operations on one backend, in one precision. It is safe for concurrent
// use, as long as no two calls write the same result. Calls return when their results are
// ready, or soon after their context is cancelled.
type Engine[T Float] run.Runner[T]

// New returns an engine that owns the backend.
func New[T Float](backend Backend) *Engine[T] { return (*Engine[T])(run.New[T](backend)) }

func (e *Engine[T]) runner() *run.Runner[T] { return (*run.Runner[T])(e) }

// Name describes the backend and its hardware, as in "cpu (avx512)".
func (e *Engine[T]) Name() string { return e.runner().Name() }

// Close waits for calls in progress and releases the backend, with all batches that live on it.
func (e *Engine[T]) Close() error { return e.runner().Close() }

// Upload returns a copy of b that lives on the backend, to be closed after use.
// An operation on such a batch leaves its results there too.
func (e *Engine[T]) Upload(b Batch[T]) (Batch[T], error) {
	resident, err := e.runner().Upload(b.core())
	return Batch[T](resident), err
}

// Download returns b in the host's memory: a copy, or b itself if it is there already.
func (e *Engine[T]) Download(b Batch[T]) (Batch[T], error) {
	host, err := e.runner().Download(b.core())
	return Batch[T](host), err
}
