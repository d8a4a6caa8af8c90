package lowrank

import "github.com/schur/schur/internal/program"

// A Covariance is M = Z + UUᵀ with Z diagonal and positive. With N = I + UᵀZ⁻¹U,
//
//	M⁻¹y = Z⁻¹(y − Ut), where t = N⁻¹UᵀZ⁻¹y,  and  det M = det Z·det N.
type Covariance struct {
	Core program.CholeskyFactor // of N

	z, precision program.Value // the diagonals of Z and Z⁻¹, or scalars
	least        program.Value // min z
	u            Loadings
	coreDiagonal program.Value
	projections  map[program.Value]program.Value // of the right sides that were known beforehand
}

// Definite factors M in nm² operations. It flags a member whose z is not positive, or
// whose N loses too much to cancellation. A scalar z stays outside the sums, so that
// members that differ only in it share them. Naming the right sides to come saves a pass over U.
func Definite(z program.Value, u Loadings, rightSides ...program.Value) Covariance {
	c := Covariance{z: z, precision: z.Reciprocal(), u: u, projections: map[program.Value]program.Value{}}
	for _, y := range rightSides {
		c.projections[y] = z.Builder().Zeros(u.M, y.Width())
	}
	gram := z.Builder().Zeros(u.M, u.M).AsSymmetric()
	u.Panels(z.Builder(), func(rows program.Span, panel program.Value) {
		gram.AddProduct(panel.T(), panel, c.weights(rows)...)
		for _, y := range rightSides {
			c.project(c.projections[y], y, rows, panel)
		}
	})
	if c.isotropic() {
		gram = gram.Map(program.Mul, c.precision)
	}
	return c.withGram(gram)
}

// Summed is Definite for a caller who has formed UᵀZ⁻¹U.
func Summed(z program.Value, u Loadings, gram program.Symmetric) Covariance {
	return Covariance{z: z, precision: z.Reciprocal(), u: u}.withGram(gram)
}

func (c Covariance) withGram(gram program.Symmetric) Covariance {
	core := gram.PlusDiagonal(c.z.Builder().Const(1))
	c.coreDiagonal = core.Diagonal().Clone()
	c.Core = CholeskyOfSum(core)
	return c.guarded()
}

// CholeskyOfSum factors an A that was itself rounded, in 2n³/3 operations, and checks nothing. Its loss is κ′.
func CholeskyOfSum(a program.Symmetric) program.CholeskyFactor {
	diagonal, f := a.Diagonal().Clone(), a.TryCholesky()
	f.Loss = f.Loss.Max(f.WholeLoss(diagonal))
	return f
}

// Factored is Definite for a caller who kept the factor of N that it made.
func Factored(z program.Value, u Loadings, core program.Triangular) Covariance {
	c := Covariance{z: z, precision: z.Reciprocal(), u: u, coreDiagonal: core.Squares()}
	c.Core = program.CholeskyFactor{L: core, Loss: core.PivotLoss(c.coreDiagonal).Max(z.Builder().Const(1))}
	return c.guarded()
}

func (c Covariance) guarded() Covariance {
	c.least = c.z.Least()
	c.least.RequirePositive(program.Inaccurate)
	c.Core.Loss.RequireAtMost(c.z.Builder().Tolerable(), program.Inaccurate)
	return c
}

func (c Covariance) isotropic() bool { return c.z.Height() == 1 }

func (c Covariance) weights(rows program.Span) []program.Value {
	if c.isotropic() {
		return nil
	}
	return []program.Value{c.precision.Rows(rows)}
}

// project adds one panel's share of UᵀZ⁻¹y to sum, leaving out a scalar z.
func (c Covariance) project(sum, y program.Value, rows program.Span, panel program.Value) {
	sum.AddProduct(panel.T(), y.Rows(rows), c.weights(rows)...)
}

// Weights returns t = N⁻¹UᵀZ⁻¹y, the posterior mean of the weights in y = Ut + noise.
func (c Covariance) Weights(y program.Value) program.Value {
	projection, known := c.projections[y]
	if !known {
		projection = y.Builder().Zeros(c.u.M, y.Width())
		c.u.Panels(y.Builder(), func(rows program.Span, panel program.Value) { c.project(projection, y, rows, panel) })
	}
	if c.isotropic() {
		projection = projection.Mul(c.precision)
	}
	return c.Core.Solve(projection)
}

// Residual returns y − Ut.
func (c Covariance) Residual(y, t program.Value) program.Value {
	residual := y.Clone()
	c.u.Panels(y.Builder(), func(rows program.Span, panel program.Value) {
		residual.Rows(rows).SubtractProduct(panel, t)
	})
	return residual
}

// Sensitivity returns κτ² for each column of t, with τ² = Σⱼ Nⱼⱼtⱼ². The rounding error
// of Z^(−½)Ut is about ε times its square root.
func (c Covariance) Sensitivity(t program.Value) program.Value {
	return t.Mul(c.coreDiagonal).ColumnDots(t).Mul(c.Core.Loss)
}

// Solve returns M⁻¹y. The subtraction y − Ut cancels where a zᵢ is tiny, so it flags
// the member unless √κ·τ ≤ T·√(min z)·‖x‖ for each column.
func (c Covariance) Solve(y program.Value) program.Value {
	b, t := y.Builder(), c.Weights(y)
	x := c.Residual(y, t).Mul(c.precision)

	size := x.ColumnDots(x).Mul(c.least)
	size = size.MulAdd(b.Const(0), size) // NaN if it overflowed
	anyWeight := t.Abs().PerColumn(program.Sum)
	loss := anyWeight.Select(c.Sensitivity(t).Div(size), anyWeight)
	loss.RequireAtMost(b.Tolerable()*b.Tolerable(), program.Inaccurate)
	return x
}

// LogDet returns log det M.
func (c Covariance) LogDet() program.Value {
	logDetZ := c.z.SumLog()
	if c.isotropic() {
		logDetZ = logDetZ.Scale(float64(c.u.N))
	}
	return logDetZ.Add(c.Core.LogDet())
}

// Sign returns the sign of det M, which is 1.
func (c Covariance) Sign() program.Value { return c.Core.Sign() }
