package program

// A CholeskyFactor is A = LLᵀ.
type CholeskyFactor struct {
	L Triangular
	// Loss is κ = maxⱼ aⱼⱼ/lⱼⱼ², the factor by which cancellation amplified rounding errors.
	Loss Value
}

// Cholesky factors s in n³/3 operations, to be solved against. The member fails with
// NotPositiveDefinite if s is indefinite, or singular to working accuracy.
func (s Symmetric) Cholesky() CholeskyFactor {
	if s.Order() <= 2 { // then the rank loss is below κ
		return s.TryCholesky().withSoundPivots()
	}
	diagonal, f := s.Diagonal().Clone(), s.TryCholesky()
	f.requireFullRank(diagonal)
	return f
}

// CholeskyWithNugget is Cholesky for a correlation matrix plus diag(nugget). That has
// a rank loss of at most ¼(1 + 1/min nugget), so a member with a fair nugget needs no rank test.
func (s Symmetric) CholeskyWithNugget(nugget Value) CholeskyFactor {
	b, n := nugget.b, s.Order()
	diagonal, f := s.Diagonal().Clone(), s.TryCholesky().withSoundPivots()
	slight := nugget.Least().Less(b.Const(b.PivotFloor(n)))
	b.RequireFullRank(n, NotPositiveDefinite, slight.Mul(f.Loss), func() Value { return f.RankLoss(diagonal) })
	return f
}

// CholeskyOfDifference is Cholesky for a matrix that was itself found by subtraction.
// The column before holds the size of each diagonal entry's terms.
func (s Symmetric) CholeskyOfDifference(before Value) CholeskyFactor {
	f := s.tryCholeskyOfDifference(before)
	f.requireFullRank(before)
	return f
}

// CholeskyRoot returns L with LLᵀ = s, to be multiplied by. That is accurate however near to
// singular s is, so the member fails only if a pivot is no more than rounding error.
func (s Symmetric) CholeskyRoot() Triangular { return s.TryCholesky().withSoundPivots().L }

// TryCholesky is Cholesky without the checks: a failure shows only in the loss.
func (s Symmetric) TryCholesky() CholeskyFactor {
	b, l := s.lower.b, s.Clone().lower
	if s.Order() == 0 {
		return CholeskyFactor{l.LowerTriangle(), b.Const(1)}
	}
	loss := b.result(1, 1)
	b.emit(Step{Op: Cholesky, Out: []View{l.view, loss.view}})
	return CholeskyFactor{l.LowerTriangle(), loss}
}

func (s Symmetric) tryCholeskyOfDifference(before Value) CholeskyFactor {
	f := s.TryCholesky()
	f.Loss = f.Loss.Max(f.L.PivotLoss(before))
	return f
}

func (f CholeskyFactor) withSoundPivots() CholeskyFactor {
	f.Loss.RequireAtMost(1/f.Loss.b.PivotFloor(f.L.Order()), NotPositiveDefinite)
	return f
}

func (f CholeskyFactor) requireFullRank(diagonal Value) {
	f.Loss.b.RequireFullRank(f.L.Order(), NotPositiveDefinite, f.Loss, func() Value { return f.RankLoss(diagonal) })
}

// wholeLossShare keeps κ′ equal to κ for a matrix in which one pivot accounts for most of the loss.
const wholeLossShare = 0.25

// WholeLoss returns ¼·maxⱼ aⱼⱼ·[A⁻¹]ⱼⱼ for the given diagonal of A, in n³/3 operations. The
// determinant and the inverse err by about ε times that maximum, which exceeds εκ where losses
// multiply from one pivot to the next. The greater of it and κ is called κ′.
func (f CholeskyFactor) WholeLoss(diagonal Value) Value {
	return f.InverseDiagonal().Mul(diagonal).Greatest().Scale(wholeLossShare)
}

// RankLoss returns ¼ of the greatest squared length of a row or column of L⁻¹·√diagonal, in n³/3
// operations. The columns give κ′, and row i says by how many ε pivot i may err. Where A is nearly
// singular, that comes close to ¼/λ for the least eigenvalue λ of its correlations.
func (f CholeskyFactor) RankLoss(diagonal Value) Value {
	return rankLoss(f.L.Inverse().Mul(diagonal.Sqrt().T()))
}

func rankLoss(inverse Value) Value {
	return inverse.RowDots(inverse).Greatest().Max(inverse.ColumnDots(inverse).Greatest()).Scale(wholeLossShare)
}

// Corner returns the factor S of D − WᵀW, which completes [[T, 0], [Wᵀ, S]], the factor of
// [[TTᵀ, TW], [WᵀTᵀ, D]]. The member fails if the new rows make that matrix singular. They add
// the rows S⁻¹·[−WᵀT⁻¹, I] to the factor's inverse, so even the rank test is only O(n²q).
func (t Triangular) Corner(w Value, d Symmetric) CholeskyFactor {
	s := d.MinusProduct(w.T(), w).tryCholeskyOfDifference(d.Diagonal())
	w.b.RequireFullRank(t.Order()+d.Order(), NotPositiveDefinite, s.Loss, func() Value {
		rows := t.T().Solve(w).Over(w.b.Identity(d.Order())).Mul(t.Squares().Over(d.Diagonal()).Sqrt()).T()
		return rankLoss(s.L.Solve(rows))
	})
	return s
}

// Extended returns the factor of [[TTᵀ, B], [Bᵀ, D]], and fails as Corner does.
func (t Triangular) Extended(b Value, d Symmetric) Triangular {
	b.b.Suspect(t.PivotLoss(t.Squares())) // an old loss can hide a new one
	w := t.Solve(b)
	return Blocks(t.held, b.b.Const(0).Repeated(w.Dims()), w.T(), t.Corner(w, d).L.held).LowerTriangle()
}

// Solve returns A⁻¹y.
func (f CholeskyFactor) Solve(y Value) Value { return f.L.T().Solve(f.L.Solve(y)) }

// LogDet returns log det A.
func (f CholeskyFactor) LogDet() Value { return f.L.Diagonal().SumLog().Scale(2) }

// Sign returns the sign of det A, which is 1.
func (f CholeskyFactor) Sign() Value { return f.L.held.b.Const(1) }
