package lowrank

import "github.com/schur/schur/internal/program"

// A Corrected is M = Z + UPᵀ with Z dense, which pays when all members share Z.
// With N = I + PᵀZ⁻¹U, M⁻¹ = Z⁻¹ − Z⁻¹UN⁻¹PᵀZ⁻¹ and det M = det Z·det N.
type Corrected struct {
	z, u, p    program.Value
	zInverseU  program.Value
	base, core program.LUFactor // of Z and N
}

// OverDense factors M in O(n²m) operations beyond those for Z.
func OverDense(z, u, p program.Value) Corrected {
	b, f := z.Builder(), Corrected{z: z, u: u, p: p, base: z.LU()}
	f.zInverseU = f.base.Solve(u)
	identity := b.Identity(u.Width())
	terms := identity.PlusProduct(p.Abs().T(), f.zInverseU.Abs())
	f.core = identity.PlusProduct(p.T(), f.zInverseU).LUOfSum(terms)

	// The determinant needs guards whatever the caller's right side is. Forming N costs it about
	// ε·tr(terms·|N⁻¹|), and a probe shows what the solves with Z cost it.
	terms.RowDots(f.core.Solve(identity).T().Abs()).RequireAtMost(b.Tolerable(), program.Inaccurate)
	f.Solve(b.Const(1).Repeated(z.Height(), 1))
	return f
}

// Solve returns M⁻¹y. An ill-conditioned Z spoils it, so the member is flagged unless
// ‖y − Mx‖ ≤ 16ε((‖Z‖ + ‖|U||P|ᵀ‖)‖x‖ + ‖y‖) in the maximum norm.
func (f Corrected) Solve(y program.Value) program.Value {
	first := f.base.Solve(y)
	x := first.MinusProduct(f.zInverseU, f.core.Solve(f.p.T().Times(first)))

	residual := y.MinusProduct(f.z, x).MinusProduct(f.u, f.p.T().Times(x))
	size := f.z.Abs().PerRow(program.Sum).Greatest().Add(f.u.Abs().RowDots(f.p.Abs().PerColumn(program.Sum)).Greatest())
	allowed := size.MulAdd(maxNorms(x), maxNorms(y)).Scale(16 * y.Builder().Epsilon())
	maxNorms(residual).Sub(allowed).RequireAtMost(0, program.Inaccurate)
	return x
}

func maxNorms(v program.Value) program.Value { return v.Abs().PerColumn(program.Greatest) }

// LogDet returns log|det M|.
func (f Corrected) LogDet() program.Value { return f.base.LogDet().Add(f.core.LogDet()) }

// Sign returns the sign of det M.
func (f Corrected) Sign() program.Value { return f.base.Sign().Mul(f.core.Sign()) }
