package posterior

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Leeway returns how far below zero an eigenvalue of an n×n correlation matrix may lie. It admits
// a singular matrix that was typed to four digits, whose errors add up like a random matrix's.
func Leeway(n int) float64 { return 1e-3 * min(math.Sqrt(float64(max(n, 2))/2), 4) }

// What subtraction leaves of a quantity that has become certain is only rounding error, and may imply
// any correlation. A row counts as such if all of it is below this share of the greatest variance with
// which it has a covariance. So a vague variance, which has none or large ones, hides nothing.
const (
	residue           = 0x1p-48
	residueBesideZero = 0x1p-20 // in the row of a zero variance, which float32 may have left
)

// RequireCovariance fails the member with NotPositiveDefinite if s is further from being
// positive semidefinite than rounding explains. It takes n³/3 operations.
func RequireCovariance(s program.Symmetric) { requireDefiniteWith(s, slack(s)) }

// requireDefiniteWith fails the member with NotPositiveDefinite unless sᵢᵢ ≥ 0 and s + diag(slack) ≻ 0.
func requireDefiniteWith(s program.Symmetric, slack program.Value) {
	RequireVariances(s.Diagonal())
	s.PlusDiagonal(slack).TryCholesky().Loss.RequireAtMost(1/slack.Builder().Tiny(), program.NotPositiveDefinite)
}

// slack returns what each variance may be raised by: the leeway, and enough to dominate the residues in its row.
func slack(s program.Symmetric) program.Value {
	b, variances, sizes := s.Lower().Builder(), s.Diagonal(), s.Full().Abs()
	share := variances.Select(b.Const(residue), b.Const(residueBesideZero))
	greatest := sizes.Select(variances.T(), sizes).PerRow(program.Greatest)
	isResidue := sizes.PerRow(program.Greatest).Less(share.Mul(greatest))
	residues := isResidue.Max(isResidue.T()).RowDots(sizes)
	return variances.MulAdd(b.Const(Leeway(s.Order())), residues.MulAdd(b.Const(2), b.Const(b.Tiny())))
}

// Mended returns a covariance that was found by subtraction, with errors of about ε·√(sizesᵢ·sizesⱼ), as
// one that passes [RequireCovariance]. A variance that is left with few digits is raised, by no more than those errors.
func Mended(s program.Symmetric, sizes program.Value) program.Symmetric {
	b, variances := sizes.Builder(), s.Diagonal()
	errors := sizes.Scale(3 * math.Sqrt(float64(s.Order())) * b.Epsilon())
	uncovered := variances.MulAdd(b.Const(-Leeway(s.Order())/2), errors)
	dominating := s.Full().Abs().PerRow(program.Sum).Sub(variances.Abs())
	return s.PlusDiagonal(uncovered.Min(dominating).Max(b.Const(0)))
}
