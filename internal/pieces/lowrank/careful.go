package lowrank

import "github.com/schur/schur/internal/program"

// A Bordered is any M = Z + UPᵀ with Z diagonal, factored in O(nm²) operations and
// accurately whenever M is well conditioned.
//
// At most m of the |zᵢ| lie below M's least singular value. So the m smallest (rows S)
// are kept, and only the others (rows R) divided by. With t = Pᵀx, what is left is
//
//	K·[x_S; t] = [y_S; P_RᵀZ_R⁻¹y_R],  K = [[Z_S, U_S], [−P_Sᵀ, I + P_RᵀZ_R⁻¹U_R]],
//
// and det M = det Z_R·det K.
type Bordered struct {
	z, u, p    program.Value
	scale      program.Value // s, where what was factored is diag(s)·M·diag(s)
	kept       program.Value // the indices S
	eliminated program.Value // z on R, and 1 on S
	precision  program.Value // 1/z on R, and 0 on S
	border     program.Factorization
}

// CarefulSymmetric factors Z + UUᵀ, after scaling its diagonal and then U's columns to
// about 1. The scales are powers of two, which round nothing.
func CarefulSymmetric(z, u program.Value) Bordered {
	scale := z.Abs().Add(u.RowDots(u)).Sqrt().PowerOfTwo().Reciprocal()
	u = u.Mul(scale)
	columns := u.ColumnScales()
	return bordered(z.Mul(scale).Mul(scale), u.Div(columns), u.Mul(columns), scale)
}

// CarefulGeneral factors Z + UPᵀ. It first moves all of U's scale and skew into P, since
// terms that cancel between nearly parallel columns would otherwise cancel twice.
func CarefulGeneral(z, u, p program.Value) Bordered {
	columns := u.ColumnScales()
	u, p = u.Div(columns), p.Mul(columns)
	for range orthogonalisingPasses {
		l := skew(program.SymmetricProduct(u.T(), u), u.Height())
		u, p = l.LowerTriangle().Solve(u.T()).T(), p.Times(l)
	}
	n := u.Height()
	size := z.Abs().Greatest().Max(p.Abs().Greatest())
	scale := size.Sqrt().PowerOfTwo().Reciprocal()
	return bordered(z.Repeated(n, 1).Mul(scale).Mul(scale), u, p.Mul(scale).Mul(scale), scale.Repeated(n, 1))
}

// Each pass of this shifted Cholesky QR raises U's small singular values by about
// 1/√shift. A dependent column may stay short, which does no harm.
const (
	orthogonalisingPasses = 3
	shiftPerColumn        = 16
)

// skew takes UᵀU, summed over n rows, and returns the lower triangular L with LLᵀ = UᵀU + shift·I.
// U = QLᵀ holds for any L, so the shift costs no accuracy. A small one orthogonalises best, but the
// rounding errors of long sums can outweigh it; a member for which they do takes one that bounds them.
func skew(gram program.Symmetric, n int) program.Value {
	b := gram.Lower().Builder()
	size := gram.Diagonal().Greatest().Max(b.Const(1))
	roundings := float64(n)
	if b.Element == program.Float32 {
		roundings = 512 + roundings/256 // a Product splits long sums
	}
	perRounding := float64(gram.Order()) * b.Epsilon()
	small, safe := shiftPerColumn*perRounding, (shiftPerColumn+roundings)*perRounding

	best, sure := gram.PlusDiagonal(size.Scale(small)).TryCholesky(), gram.PlusDiagonal(size.Scale(safe)).TryCholesky()
	sure.Loss.RequireAtMost(1/b.Tiny(), program.Inaccurate)
	return best.Loss.Less(b.Const(2/small)).Select(best.L.Full(), sure.L.Full())
}

func bordered(z, u, p, scale program.Value) Bordered {
	b := z.Builder()
	n, m := u.Dims()
	f := Bordered{z: z, u: u, p: p, scale: scale, kept: z.Abs().Smallest(min(n, m))}
	f.eliminated = z.Scattered(f.kept, b.Const(1))
	f.eliminated.Abs().RequirePositive(program.Singular)
	f.precision = f.eliminated.Reciprocal().Scattered(f.kept, b.Const(0))

	zS, uS, pS := z.Gather(f.kept).AsDiagonal(), u.Gather(f.kept), p.Gather(f.kept)
	corner, cornerTerms := b.Identity(m), b.Identity(m)
	corner.AddProduct(p.T(), u, f.precision)
	cornerTerms.AddProduct(p.Abs().T(), u.Abs(), f.precision.Abs())
	terms := program.Blocks(zS.Abs(), uS.Abs(), pS.T().Abs(), cornerTerms)
	f.border = program.Blocks(zS, uS, pS.T().Neg(), corner).FactorOfSum(terms)
	return f
}

// eliminate solves Zx + Ut = top and t − Pᵀx = bottom.
func (f Bordered) eliminate(top, bottom program.Value) (x, t program.Value) {
	bottom = bottom.Clone()
	bottom.AddProduct(f.p.T(), top, f.precision)
	both, s := f.border.Solve(top.Gather(f.kept).Over(bottom)), f.kept.Height()
	t = both.Rows(program.Range(s, both.Height()))
	return top.MinusProduct(f.u, t).Mul(f.precision).Scattered(f.kept, both.Rows(program.Range(0, s))), t
}

// Solve returns M⁻¹y, refined once.
func (f Bordered) Solve(y program.Value) program.Value {
	y = y.Mul(f.scale)
	x, t := f.eliminate(y, y.Builder().Zeros(f.u.Width(), y.Width()))
	correction, _ := f.eliminate(y.Sub(x.Mul(f.z)).MinusProduct(f.u, t), t.Neg().PlusProduct(f.p.T(), x))
	return x.Add(correction).Mul(f.scale)
}

// LogDet returns log|det M|.
func (f Bordered) LogDet() program.Value {
	// Undoing the scale row by row keeps two large logarithms from cancelling.
	return f.eliminated.Div(f.scale).Div(f.scale).SumLog().Add(f.border.LogDet())
}

// Sign returns the sign of det M.
func (f Bordered) Sign() program.Value {
	return f.eliminated.Sign().PerColumn(program.Multiply).Mul(f.border.Sign())
}
