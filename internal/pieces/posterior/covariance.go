package posterior

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Leeway returns how far below zero an eigenvalue of an n×n correlation matrix may lie. It admits
// a singular matrix that was typed to four digits, whose errors add up like a random matrix's.
func Leeway(n int) float64 { return 1e-3 * min(math.Sqrt(float64(max(n, 2))/2), 4) }

// What subtraction leaves of a quantity that has become certain is only rounding error, and may imply
// any correlation. Entries count as such below these shares of the greatest variance.
const (
	residue           = 0x1p-48
	residueBesideZero = 0x1p-20 // in the row of a zero variance, which float32 may have left
)

// RequireCovariance fails the member with NotPositiveDefinite if s is further from being
// positive semidefinite than rounding explains. It takes n³/3 operations.
func RequireCovariance(s program.Symmetric) { requireDefiniteWith(s, slack(s)) }

func requireDefiniteWith(s program.Symmetric, slack program.Value) {
	RequireVariances(s.Diagonal())
	s.PlusDiagonal(slack).TryCholesky().Loss.RequireAtMost(1/slack.Builder().Tiny(), program.NotPositiveDefinite)
}

// slack returns what each variance may be raised by: the leeway, and enough to dominate the residues in its row.
func slack(s program.Symmetric) program.Value {
	b, variances, sizes := s.Lower().Builder(), s.Diagonal(), s.Full().Abs()
	share := variances.Select(b.Const(residue), b.Const(residueBesideZero))
	residues := sizes.Less(share.Mul(variances.Greatest())).RowDots(sizes)
	return variances.MulAdd(b.Const(Leeway(s.Order())), residues.MulAdd(b.Const(2), b.Const(b.Tiny())))
}
