package engine

import (
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Status is the outcome for one member: a small integer with a String method.
type Status = program.Status

const (
	// Solved means that the member's results are good.
	Solved = program.Solved
	// NotPositiveDefinite means that a matrix was indefinite or, if it had to be solved against,
	// singular to working accuracy; or that a variance was negative.
	NotPositiveDefinite = program.NotPositiveDefinite
	// Singular means that a general matrix was singular to working accuracy.
	Singular = program.Singular
	// NotFinite means NaN or an infinity in the input, or overflow.
	NotFinite = program.NotFinite
	// Inaccurate means that a shortcut was unsafe, and the careful method does not fit in memory.
	Inaccurate = program.Inaccurate
)

// A BatchError lists the members that failed. The results of all others are good.
// Its fields are
//
//	Count    int       // of members in the batch
//	Failures []Failure // in order of member
type BatchError = run.BatchError

// A Failure is a member and the reason why it failed. Its fields are
//
//	Member int
//	Status Status
type Failure = run.Failure

var (
	// ErrOperand is wrapped by the error for an operand that is missing or has the wrong shape.
	ErrOperand = run.ErrOperand
	// ErrTooLarge is wrapped by the error for work that does not fit in memory.
	ErrTooLarge = run.ErrTooLarge
	// ErrClosed is returned by an engine after Close.
	ErrClosed = run.ErrClosed
)
