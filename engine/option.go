package engine

import "github.com/schur/schur/internal/run"

// An Option changes how one call works. Each operation says which it heeds, and
// ignores the others.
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
