package lowrank

import "github.com/schur/schur/internal/program"

// The derivatives of log det M need M⁻¹U and the diagonal of M⁻¹, and both take O(nm²) operations. Since
// M⁻¹Z + M⁻¹UPᵀ = I, entry i of the diagonal is (1 − hᵢ)/zᵢ, with the leverage hᵢ = [M⁻¹UPᵀ]ᵢᵢ.

// InverseParts returns M⁻¹U = Z⁻¹UN⁻¹ and the diagonal of M⁻¹. It flags the member unless κ ≤ T·(1 − hᵢ) for each row.
func (c Covariance) InverseParts() (solved, diagonal program.Value) {
	b, u := c.z.Builder(), c.u.Whole()
	solved = c.Core.Solve(u.T()).T().Mul(c.precision)
	rest := b.Const(1).Sub(solved.RowDots(u))
	rest.MulAdd(b.Const(-b.Tolerable()), c.Core.Loss).RequireAtMost(0, program.Inaccurate)
	return solved, rest.Mul(c.precision)
}

// InverseParts takes the U and P that M was made from, and returns M⁻¹U and the diagonal of M⁻¹. In the
// rows that were kept, zᵢ is too small to divide by, so it solves for those columns of the inverse.
func (f Bordered) InverseParts(u, p program.Value) (solved, diagonal program.Value) {
	b, kept := u.Builder(), f.kept.Height()
	solved = f.Solve(u)
	diagonal = b.Const(1).Sub(solved.RowDots(p)).Mul(f.precision).Mul(f.scale).Mul(f.scale)
	columns := f.Solve(b.Zeros(u.Height(), kept).Scattered(f.kept, b.Identity(kept)))
	return solved, diagonal.Scattered(f.kept, columns.Gather(f.kept).Diagonal())
}
