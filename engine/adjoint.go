package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An Adjoint holds the derivatives of some loss by an operation's operands, as reverse-mode differentiation
// finds them from those by its results, which are written X̄. Each is shaped like its operand, and absent if that is.
// The derivative G by a symmetric A is symmetric, so that the change is Σᵢⱼ Gᵢⱼ·dAᵢⱼ. Each member has its
// own, even by an operand that is shared.
type Adjoint[T Float] struct {
	ByA, ByY                    Batch[T]
	ByZDiag, ByZ, ByU, ByW, ByV Batch[T]
	Status                      []Status
	Path                        Path // that the call took
	Redone                      int  // how many members needed more than the fast method

	jitter Batch[T]
}

// Close releases whatever lives on a device.
func (a *Adjoint[T]) Close() error { return run.Close(a.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (a Adjoint[T]) Clone() Adjoint[T] {
	run.Detach(&a.Status, a.outputs(nil))
	return a
}

func (a *Adjoint[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("grad_a", &a.ByA), run.Out("grad_y", &a.ByY), run.Out("grad_z_diag", &a.ByZDiag), run.Out("grad_z", &a.ByZ),
		run.Out("grad_u", &a.ByU), run.Out("grad_w", &a.ByW), run.Out("grad_v", &a.ByV), run.Out("jitter", &a.jitter))
}

func (a *Adjoint[T]) compute(ctx context.Context, call *run.Call[T], logDetBar Batch[T], routes run.Routes) error {
	call.Read(run.In("logDetBar", "", run.Optional, logDetBar))
	if a != nil {
		call.Outputs, call.Status, call.Chosen, call.Redone = a.outputs(call.Outputs), &a.Status, &a.Path, &a.Redone
	}
	return call.Run(ctx, routes)
}

func describeSolution[T Float](call *run.Call[T], x, xBar Batch[T]) {
	call.Read(run.In("x", "n,k", run.Required, x), run.In("xBar", "n,k", run.Required, xBar))
}

// SolveAdjoint is the adjoint of [Engine.Solve], whose solution was x. It takes the derivatives by X and by LogDet, and gives
//
//	Ȳ = A⁻¹X̄  and  Ā = logDetBar·A⁻¹ − ½(ȲXᵀ + XȲᵀ)
//
// in n³ operations, or n³/3 if logDetBar is absent. It heeds [WithJitter], and adds what Solve did.
func (e *Engine[T]) SolveAdjoint(ctx context.Context, out *Adjoint[T], a, x, xBar, logDetBar Batch[T], options ...Option) error {
	call := run.BeginWith(e, "solve-adjoint", options)
	call.Read(run.In("a", "n,n", run.Symmetric, a))
	describeSolution(call, x, xBar)
	return out.compute(ctx, call, logDetBar, func(run.Choices) []run.Route { return run.Stages(solveAdjoint) })
}

func solveAdjoint(b *program.Builder) {
	a := b.Symmetric("a").Jittered().Cholesky()
	yBar, minusHalfX := a.Solve(b.Matrix("xBar")), b.Matrix("x").Scale(-0.5)
	aBar := program.SymmetricProduct(yBar, minusHalfX.T()).PlusProduct(minusHalfX, yBar.T())
	if b.Has("logDetBar") {
		aBar = a.Inverse().Map(program.MulAdd, b.Matrix("logDetBar"), aBar.Lower())
	}
	b.Output("grad_y", yBar)
	b.Output("grad_a", aBar)
}

// SolveGeneralAdjoint is [Engine.SolveAdjoint] for [Engine.SolveGeneral]: Ȳ = A⁻ᵀX̄ and Ā = logDetBar·A⁻ᵀ − ȲXᵀ.
func (e *Engine[T]) SolveGeneralAdjoint(ctx context.Context, out *Adjoint[T], a, x, xBar, logDetBar Batch[T]) error {
	call := run.Begin(e, "solve-general-adjoint")
	call.Read(run.In("a", "n,n", run.Required, a))
	describeSolution(call, x, xBar)
	return out.compute(ctx, call, logDetBar, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { b.Output("grad_a", byMatrix(b, b.Matrix("a").T().Factor())) })
	})
}

// byMatrix takes the factors of Mᵀ. It writes Ȳ, and returns M̄.
func byMatrix(b *program.Builder, transpose program.Factorization) program.Value {
	yBar := transpose.Solve(b.Matrix("xBar"))
	b.Output("grad_y", yBar)
	mBar := yBar.Times(b.Matrix("x").Neg().T())
	if b.Has("logDetBar") {
		return transpose.Solve(b.Identity(yBar.Height())).MulAdd(b.Matrix("logDetBar"), mBar)
	}
	return mBar
}

// CholeskyAdjoint is the adjoint of [Engine.Cholesky]. It takes the derivatives by L, of which it reads the
// lower triangle, and by LogDet, which may be absent. With S the symmetric matrix that has the lower triangle of LᵀL̄, it gives
//
//	Ā = L⁻ᵀ(½S + logDetBar·I)L⁻¹
//
// in 3n³ operations.
func (e *Engine[T]) CholeskyAdjoint(ctx context.Context, out *Adjoint[T], a Cholesky[T], lBar, logDetBar Batch[T]) error {
	call := run.Begin(e, "cholesky-adjoint")
	call.Read(a.input(), run.In("lBar", "n,n", run.Triangular, lBar))
	return out.compute(ctx, call, logDetBar, func(run.Choices) []run.Route { return run.Stages(choleskyAdjoint) })
}

func choleskyAdjoint(b *program.Builder) {
	l := definiteFactor(b)
	s := program.SymmetricProduct(l.Full().T(), b.Triangular("lBar").Full()).Map(program.Mul, b.Const(0.5))
	if b.Has("logDetBar") {
		s = s.PlusDiagonal(b.Matrix("logDetBar"))
	}
	b.Output("grad_a", l.T().Solve(l.T().Solve(s.Full()).T()).AsSymmetric())
}
