package gp

import (
	"context"
	"errors"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Summary says how well a prior explains its data.
type Summary[T engine.Float] struct {
	LogEvidence engine.Batch[T] // the log marginal likelihood
	Observed    engine.Batch[T] // how many readings there were
	// LOOMean and LOOVariance predict each reading, noise included, from all the others. They
	// are NaN at the gaps, and absent without [WithLeaveOneOut].
	LOOMean, LOOVariance engine.Batch[T]
	// Jitter was added to the diagonal of K_uu or, with [engine.WithJitter] and no inducing
	// points, to the noise. Otherwise it is absent.
	Jitter engine.Batch[T]
}

func (s *Summary[T]) outputs(others ...run.Output[T]) []run.Output[T] {
	return append(others, operand.Out("log_evidence", &s.LogEvidence), operand.Out("observed", &s.Observed),
		operand.Out("loo_mean", &s.LOOMean), operand.Out("loo_variance", &s.LOOVariance), operand.Out("jitter", &s.Jitter))
}

// learn completes and performs a call that conditions the prior on the data, and then lets
// finish write what it needs of the posterior. The basis is workspace.
func (p Prior[T]) learn(ctx context.Context, e *engine.Engine[T], call run.Call[T], data Data[T], basis *basis[T], finish func(belief)) error {
	family, err := p.family()
	if err != nil {
		return err
	}
	call.Variant, call.Inputs = family, slices.Concat(data.inputs(), call.Inputs, p.inputs())
	methods := []gaps.Method{family.exactly(call.Settings.LeaveOneOut, finish)}
	if !p.Inducing.IsAbsent() {
		if _, err := run.Measure(call.Inputs); err != nil {
			return err
		}
		if err := basis.factor(ctx, e, p); !completed(err) {
			return err
		}
		call.Inputs = append(call.Inputs, operand.In("basis", "m,m", run.Triangle, basis.l), operand.In("basis_jitter", "", run.Required, basis.jitter))
		call.Inherited, call.Settings.Jitter = basis.status, false
		methods = family.sparsely(call.Settings.LeaveOneOut, p.sharesFeatures(data), finish)
	}
	return gaps.Call[T]{Call: call, Routes: gaps.Methods(methods...), Owned: perPoint}.Run(ctx, operand.Runner(e))
}

// sharesFeatures reports whether members with readings of their own have U = K_fu L⁻ᵀ in common.
func (p Prior[T]) sharesFeatures(data Data[T]) bool {
	return data.X.IsShared() && p.Inducing.IsShared() && p.Lengthscale.IsShared() && p.Variance.IsShared() &&
		(!data.Y.IsShared() || !data.Noise.IsShared())
}

// completed reports whether a call that returned err has written its results.
func completed(err error) bool {
	_, someFailed := errors.AsType[*engine.BatchError](err)
	return err == nil || someFailed
}

func (f family) exactly(leavingOut bool, finish func(belief)) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind, rung run.Rung) {
		p := readProcess(b, f.kernel)
		post := p.exact(p.readJittered(kind, rung))
		post.outputEvidence()
		finish(post)
		if leavingOut {
			p.outputLeftOut(leaveOneOut(post.l, post.weights.Mean), post.mask)
		}
	}
}

func (f family) sparsely(leavingOut, sharedFeatures bool, finish func(belief)) []gaps.Method {
	method := func(fit func(sparse) belief, leaveOut func(sparse, posterior.Factored) leftOut) gaps.Method {
		return func(b *program.Builder, kind gaps.Kind, _ run.Rung) {
			p := readProcess(b, f.kernel)
			s := newSparse(p.inducedPrior(), p.read(b.Matrix("noise"), kind.Mask(b)), f.approximation)
			if sharedFeatures && kind != gaps.Own {
				s.u = s.u.Held(b) // or each pass over the data would keep a copy for the members
			}
			post := fit(s)
			post.outputEvidence()
			b.Output("jitter", b.Matrix("basis_jitter").Mul(b.Matrix("variance")))
			finish(post)
			if leavingOut {
				p.outputLeftOut(leaveOut(s, post.weights), s.mask)
			}
		}
	}
	return []gaps.Method{method(sparse.byWoodbury, sparse.byLeverage), method(sparse.oneByOne, sparse.bySettingAside)}
}

// A basis is the Cholesky factor of the inducing points' correlations. It is a call of its
// own, so that the search for its jitter neither touches the data nor slows their program.
type basis[T engine.Float] struct {
	l, jitter engine.Batch[T]
	status    []engine.Status
}

func (s *basis[T]) outputs() []run.Output[T] {
	return []run.Output[T]{operand.Out("l", &s.l), operand.Out("jitter", &s.jitter)}
}

// basisMargin is how many pivot floors the least eigenvalue must exceed. Sound pivots alone
// would allow one that is only rounding error, and so a Q that exceeds K.
const basisMargin = 16

func (s *basis[T]) factor(ctx context.Context, e *engine.Engine[T], p Prior[T]) error {
	return operand.Runner(e).Run(ctx, &run.Call[T]{
		Name: "gp-basis", Variant: p.Kernel, Outputs: s.outputs(), Status: &s.status,
		Inputs: []run.Input[T]{operand.In("inducing", "m,d", run.Required, p.Inducing), operand.In("lengthscale", "d", run.Repeats, p.Lengthscale)},
		Routes: run.Stages(run.Jittered[T](true, func(b *program.Builder, jitter run.Jitter) {
			k := jitter(readCorrelation(b, p.Kernel).among(b.Matrix("inducing")))
			k.PlusDiagonal(b.Const(-basisMargin * b.PivotFloor(k.Order()))).Cholesky()
			b.Output("l", k.Cholesky().L)
		})...),
	})
}
