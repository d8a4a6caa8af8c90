package engine

import "github.com/schur/schur/internal/run"

// An Option changes how one call works. Each operation says which it heeds, and
// ignores the others. [Engine.With] gives options to any operation.
type Option func(*run.Settings)

// Path is a way to treat a matrix with low-rank structure. It has a String method.
type Path = run.Path

const (
	// Auto takes whichever path needs less arithmetic.
	Auto = run.Auto
	// Dense forms the n×n matrix and factors it, in O(n³).
	Dense = run.Dense
	// LowRank factors an m×m matrix instead, in O(nm²).
	LowRank = run.LowRank
)

// WithPath forces a path. A member for which it is unsafe is still redone carefully.
func WithPath(path Path) Option { return func(s *run.Settings) { s.Path = path } }

// WithJitter retries a member that is not positive definite with a growing multiple of
// its mean diagonal added to the diagonal: from 10⁻¹² to 10⁻³ in float64, and from 10⁻⁵
// to 10⁻² in float32. The result's Jitter says how much each member got.
func WithJitter() Option { return func(s *run.Settings) { s.Jitter = true } }

// WithCondition puts into the batch, for each member, an estimate of the condition number ‖M‖₂·‖M⁻¹‖₂ of the
// matrix that the operation factors or solves against. About log₁₀ of it are the digits that may be
// lost. It is a lower bound, as a rule within a factor of 2, and +∞ where M is too near to singular
// to tell. Results and statuses stay the same. An operation that solves nothing leaves the batch absent.
func WithCondition[T Float](into *Batch[T]) Option {
	return func(s *run.Settings) {
		if s.ConditionInto = nil; into != nil {
			s.ConditionInto = (*run.Batch[T])(into)
		}
	}
}

// WithCheck looks at what an operation otherwise takes on trust. A call fails with [ErrOperand] if
// a symmetric operand's triangles differ by more than rounding, as in the raw data of gonum's
// SymDense, or if a factor has entries above its diagonal. A member fails with
// [NotPositiveDefinite] if a covariance is impossible by more than about 10⁻³ in correlation.
func WithCheck() Option {
	return func(s *run.Settings) { s.CheckStructure, s.CheckCovariances = true, true }
}

// WithRecycling lets a loop feed a result back as an operand without allocating. The destination
// alternates between two arrays, so a copy of it that is not a clone does not outlast the next call.
func WithRecycling() Option { return func(s *run.Settings) { s.Recycle = true } }

// WithFirstMember gives member i the random numbers of member first + i. A batch that is split
// into chunks then gets the same draws as it would whole.
func WithFirstMember(first int) Option { return func(s *run.Settings) { s.FirstMember = first } }
