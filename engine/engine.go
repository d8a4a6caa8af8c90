// Package engine solves batches of dense linear algebra problems: Cholesky
// factorizations, Schur complements, block systems and Woodbury solves.
//
// An operand is a [Batch]: one matrix for each member, or one that all members share.
// Work on shared operands is done once. If every operand is shared, so are the results. Only the
// lower triangle of a symmetric or triangular operand is read; [WithCheck] looks at the rest.
//
// A member that cannot be solved gets a [Status] and NaN for results, and the call
// returns a [*BatchError]; the other members are good. Such a member keeps its status in every
// later call that is given those results. After any other error the results mean nothing.
//
// A member for which a shortcut would lose accuracy is noticed and solved again by a careful
// method. Two losses remain, with status [Solved]: an ill-conditioned problem loses digits in
// proportion to its condition number, which [WithCondition] estimates, and so do large terms that
// cancel inside UWVᵀ.
//
// # Ownership
//
// One rule holds here and in the packages gaussian and gp: a call overwrites its destination, and
// never an operand. A copy made by assignment shares the destination's memory, and is overwritten
// with it. To keep a result, call its Clone method. The one exception is a selection from [Batch.Select] that
// you give both as an operand and as a destination, which updates those members in place.
//
// So when a result is fed back, and the destination is an operand too, the call leaves all of
// the old result as it was, and makes a new one. (A slice that you wrapped and put into the
// destination yourself is still filled, unless it is an operand.) [WithRecycling] spares a loop those
// allocations. On a device, memory that a call replaces is released, so copies of it are no longer valid.
// Do not write to the Status of a result on a device: a call clears it only if the call before flagged a member.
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

// With returns e with options that every call heeds, before its own. That serves the operations
// that take none. The two engines share one backend, and closing either closes both.
func (e *Engine[T]) With(options ...Option) *Engine[T] {
	return (*Engine[T])(run.With(e.runner(), options))
}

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

// Download returns b in the host's memory: a copy, or b itself if it is there already and is no selection.
func (e *Engine[T]) Download(b Batch[T]) (Batch[T], error) {
	host, err := e.runner().Download(b.core())
	return Batch[T](host), err
}
