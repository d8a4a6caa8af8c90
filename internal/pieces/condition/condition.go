// Package condition writes the steps that estimate a condition number ‖M‖₂·‖M⁻¹‖₂, for the
// callers who ask for one. Both norms come from power iteration, so the estimate is a lower bound.
package condition

import (
	"math"

	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
)

// Wanted reports whether the caller asked for the estimate.
func Wanted(b *program.Builder) bool { return b.Wants("condition") }

// Output writes the estimate if it is wanted. It changes no status, and is +∞ where it cannot be found.
func Output(b *program.Builder, estimate func() program.Value) {
	if Wanted(b) {
		b.Unchecked(func() {
			k := estimate()
			b.OutputUnchecked("condition", k.Equal(k).Select(k.Max(b.Const(1)), b.Const(math.Inf(1))))
		})
	}
}

// OfFactor takes L for M = LLᵀ, in O(n²) operations. The rows of the gaps do not count.
func OfFactor(l program.Triangular, mask gaps.Mask) program.Value {
	return ofTriangle(l, mask).Square()
}

// OfCovariance takes the observed block of M, in n³/3 operations.
func OfCovariance(m program.Symmetric, mask gaps.Mask) program.Value {
	f := mask.Covariance(m).TryCholesky()
	return f.Loss.MulAdd(f.Loss.Builder().Const(0), OfFactor(f.L, mask)) // NaN if it failed
}

// OfMatrix takes any square M = QR, which has the singular values of R, in 4n³/3 operations.
func OfMatrix(m program.Value) program.Value {
	return ofTriangle(m.Div(m.Abs().Greatest().PowerOfTwo()).QR().R, gaps.Complete(m.Builder(), m.Height()))
}

// OfLowRank takes M = diag(z) + UPᵀ, in O(nm²) operations.
func OfLowRank(z, u, p program.Value) program.Value {
	m := operator{lowRankTimes(z, u, p), lowRankTimes(z, p, u)}
	inverse := operator{lowrank.CarefulGeneral(z, u, p).Solve, lowrank.CarefulGeneral(z, p, u).Solve}
	return ratio(m, inverse, gaps.Complete(z.Builder(), u.Height()))
}

// OfFactorModel takes the observed block of M = diag(z) + UUᵀ, in O(nm²) operations.
func OfFactorModel(z, u program.Value, mask gaps.Mask) program.Value {
	z, u = mask.Noise(z), mask.Keep(u)
	times, solve := lowRankTimes(z, u, u), lowrank.CarefulSymmetric(z, u).Solve
	return ratio(operator{times, times}, operator{solve, solve}, mask)
}

func ofTriangle(t program.Triangular, mask gaps.Mask) program.Value {
	full := t.Full()
	times := func(m program.Value) product { return func(x program.Value) program.Value { return m.Times(x) } }
	return ratio(operator{times(full), times(full.T())}, operator{t.Solve, t.T().Solve}, mask)
}

func lowRankTimes(z, u, p program.Value) product {
	return func(x program.Value) program.Value { return x.Mul(z).PlusProduct(u, p.T().Times(x)) }
}

type product = func(program.Value) program.Value

// An operator is a matrix, known by what it and its transpose do to a vector.
type operator [2]product

// ratio returns ‖M‖·‖M⁻¹‖, or 1 if nothing is observed.
func ratio(m, inverse operator, mask gaps.Mask) program.Value {
	b := mask.Seen().Builder()
	start := irregular(b, mask.Seen().Height())
	return mask.Count().Select(m.norm(start, mask).Mul(inverse.norm(start, mask)), b.Const(1))
}

// rounds of two products each find a norm within a factor of 2, even from a start that has only
// 10⁻⁵ of the leading singular vector in it.
const rounds = 8

func (m operator) norm(start program.Value, mask gaps.Mask) program.Value {
	b := start.Builder()
	x, norm := mask.Keep(start).Clone(), b.Zeros(1, 1)
	b.Loop(rounds, func(program.Span) {
		for _, times := range m {
			y := mask.Keep(times(x))
			norm.Set(length(y))
			x.Set(y.Div(norm))
		}
	})
	return norm
}

// length returns ‖x‖₂ without overflow.
func length(x program.Value) program.Value {
	scale := x.ColumnScales()
	x = x.Div(scale)
	return x.ColumnDots(x).Sqrt().Mul(scale)
}

// irregular returns a column with no pattern that a singular vector is likely to be orthogonal to.
// It is the same for every member, as random draws would not be. Each step doubles its length.
func irregular(b *program.Builder, n int) program.Value {
	x := b.Const(1).Repeated(n, 1).Clone()
	for done, angle := 1, 1.0; done < n; done, angle = 2*done, angle+2 {
		more := min(done, n-done)
		sin, cos := math.Sincos(angle)
		x.Rows(program.Range(done, done+more)).Set(x.Rows(program.Range(0, more)).MulAdd(b.Const(cos), b.Const(sin)))
	}
	return x
}
