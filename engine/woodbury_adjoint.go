package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// WoodburyAdjoint is the adjoint of [Engine.Woodbury], whose solution was x. With Ȳ = M⁻ᵀX̄ and
// M̄ = logDetBar·M⁻ᵀ − ȲXᵀ, it gives
//
//	Z̄ = M̄,  Ū = M̄VWᵀ,  V̄ = M̄ᵀUW  and  W̄ = UᵀM̄V.
//
// For a diagonal Z that takes O(nm²) operations, since M̄ is never formed. LogDetBar may be absent.
// It heeds [WithPath], and is as careful as Woodbury.
func (e *Engine[T]) WoodburyAdjoint(ctx context.Context, out *Adjoint[T], m LowRankSum[T], x, xBar, logDetBar Batch[T], options ...Option) error {
	call := run.BeginWith(e, "woodbury-adjoint", options)
	m.describe(call)
	describeSolution(call, x, xBar)
	return out.compute(ctx, call, logDetBar, m.adjointRoutes)
}

func (m *LowRankSum[T]) adjointRoutes(run.Choices) []run.Route {
	dense := []run.Stage{denseAdjoint(denseDefinite), denseAdjoint(denseTranspose)}
	low := []run.Stage{definiteAdjoint, carefulAdjoint}
	if !m.V.IsAbsent() {
		dense, low = dense[1:], low[1:]
	}
	if m.ZDiag.IsAbsent() {
		return run.Stages(dense...)
	}
	return []run.Route{{Path: Dense, Stages: dense}, {Path: LowRank, Stages: low}}
}

// A sketch is all that the operands' derivatives need of an n×n matrix G: its diagonal, GV and GᵀU.
type sketch struct{ diagonal, timesV, transposeTimesU program.Value }

func matrixV(b *program.Builder) program.Value {
	if b.Has("V") {
		return b.Matrix("V")
	}
	return b.Matrix("U")
}

// output writes the derivatives, given the sketch of M̄.
func (mBar sketch) output(b *program.Builder) {
	uBar, vBar := mBar.timesV, mBar.transposeTimesU
	if b.Has("W") {
		uBar, vBar = uBar.Times(b.Matrix("W").T()), vBar.Times(b.Matrix("W"))
		b.Output("grad_w", b.Matrix("U").T().Times(mBar.timesV))
	}
	if b.Has("V") {
		b.Output("grad_v", vBar)
	} else {
		uBar = uBar.Add(vBar)
	}
	b.Output("grad_u", uBar)
	if b.Has("ZDiag") {
		b.Matrix("ZDiag").RequireFinite() // an infinity there would leave all the results finite
		b.Output("grad_z_diag", mBar.diagonal.SummedLike(b.Matrix("ZDiag")))
	}
}

func denseTranspose(b *program.Builder) program.Factorization {
	return denseZ(b).T().FactorPlusProduct(rightFactor(b), b.Matrix("U").T())
}

func denseAdjoint(transpose factoring) run.Stage {
	return func(b *program.Builder) {
		mBar := byMatrix(b, transpose(b))
		if b.Has("Z") {
			b.Output("grad_z", mBar)
		}
		sketch{mBar.Diagonal(), mBar.Times(matrixV(b)), mBar.T().Times(b.Matrix("U"))}.output(b)
	}
}

// lowRankAdjoint takes the factors of Mᵀ, and a way to sketch its inverse.
func lowRankAdjoint(b *program.Builder, transpose program.Factorization, sketchInverse func() sketch) {
	yBar, minusX := transpose.Solve(b.Matrix("xBar")), b.Matrix("x").Neg()
	b.Output("grad_y", yBar)
	mBar := sketch{yBar.RowDots(minusX), yBar.Times(minusX.T().Times(matrixV(b))), minusX.Times(yBar.T().Times(b.Matrix("U")))}
	if b.Has("logDetBar") {
		inverse, weight := sketchInverse(), b.Matrix("logDetBar")
		mBar = sketch{
			inverse.diagonal.MulAdd(weight, mBar.diagonal), inverse.timesV.MulAdd(weight, mBar.timesV),
			inverse.transposeTimesU.MulAdd(weight, mBar.transposeTimesU),
		}
	}
	mBar.output(b)
}

// definiteAdjoint finds M⁻¹U from M⁻¹UC, where W = CCᵀ, and flags a member whose C would cost that digits.
func definiteAdjoint(b *program.Builder) {
	m := lowrank.Definite(b.Matrix("ZDiag"), loadings(b), b.Matrix("xBar"))
	lowRankAdjoint(b, m, func() sketch {
		solved, diagonal := m.InverseParts()
		if b.Has("W") {
			w := b.Matrix("W").AsSymmetric()
			c := w.CholeskyRoot()
			c.PivotLoss(w.Diagonal()).RequireAtMost(b.Tolerable(), Inaccurate)
			solved = c.T().Solve(solved.T()).T()
		}
		return sketch{diagonal, solved, solved}
	})
}

func carefulAdjoint(b *program.Builder) {
	z, u, p := b.Matrix("ZDiag"), b.Matrix("U"), rightFactor(b)
	if !b.Has("W") && !b.Has("V") {
		m := lowrank.CarefulSymmetric(z, u)
		lowRankAdjoint(b, m, func() sketch {
			solved, diagonal := m.InverseParts(u, u)
			return sketch{diagonal, solved, solved}
		})
		return
	}
	transpose := lowrank.CarefulGeneral(z, p, u)
	lowRankAdjoint(b, transpose, func() sketch {
		solved, diagonal := lowrank.CarefulGeneral(z, u, p).InverseParts(u, p)
		return sketch{diagonal, transpose.Solve(matrixV(b)), solved}
	})
}
