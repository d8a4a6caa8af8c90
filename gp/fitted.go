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

// A Fitted is a process conditioned on data. It holds copies of all that it needs: n² numbers
// for each member, or 2m² with inducing points. A member that failed keeps its status in
// whatever is computed from it.
//
// Its memory is never written again, so that goroutines may share it, and a copy outlives the
// next fit; but copies on a device are all released when one is closed or replaced. A call that
// returns any error other than an [*engine.BatchError] leaves its destination as it was.
type Fitted[T engine.Float] struct {
	Summary[T]
	Status []engine.Status

	family                           family
	lengthscale, variance, priorMean engine.Batch[T]
	points, seen, l, weights, c, d   engine.Batch[T] // as in a belief
}

// Close releases whatever lives on a device.
func (f *Fitted[T]) Close() error { return operand.Close(f.outputs()) }

func (f *Fitted[T]) outputs() []run.Output[T] {
	return f.Summary.outputs(
		operand.Out("lengthscale", &f.lengthscale), operand.Out("variance", &f.variance), operand.Out("prior_mean", &f.priorMean),
		operand.Out("points", &f.points), operand.Out("seen", &f.seen), operand.Out("l", &f.l),
		operand.Out("weights", &f.weights), operand.Out("c", &f.c), operand.Out("d", &f.d))
}

// call returns a call that reads f and the other inputs.
func (f Fitted[T]) call(name string, others ...run.Input[T]) (run.Call[T], error) {
	if f.l.IsAbsent() {
		return run.Call[T]{}, run.BadOperand("the process has not been fitted")
	}
	inputs := []run.Input[T]{
		operand.In("the fitted x", "m,d", run.Required, f.points), operand.In("seen", "m", run.Optional, f.seen),
		operand.In("l", "m,m", run.Triangle, f.l), operand.In("weights", "m", run.Required, f.weights),
		operand.In("c", "m,m", run.Optional, f.c), operand.In("d", "m", run.Optional, f.d),
		operand.In("log_evidence", "", run.Required, f.LogEvidence), operand.In("observed", "", run.Required, f.Observed),
		operand.In("jitter", "", run.Optional, f.Jitter),
	}
	prior := Prior[T]{Lengthscale: f.lengthscale, Variance: f.variance, Mean: f.priorMean}
	return run.Call[T]{Name: name, Variant: f.family, Inputs: slices.Concat(inputs, prior.inputs(), others), Inherited: f.Status}, nil
}

// keep writes a Fitted, and recall reads one.
func (f belief) keep() {
	b := f.unit.Builder()
	for _, name := range []string{"lengthscale", "variance", "prior_mean"} {
		if b.Has(name) {
			b.Output(name, b.Matrix(name))
		}
	}
	b.Output("points", f.mask.Keep(f.points))
	b.Output("l", f.l)
	b.Output("weights", f.weights.Mean)
	if f.sparse {
		b.Output("c", f.weights.C)
		b.Output("d", f.weights.D)
	} else {
		b.Output("seen", f.mask.Seen())
	}
}

func (f family) recall(b *program.Builder) belief {
	kept := belief{
		process: readProcess(b, f.kernel), points: b.Matrix("the fitted x"), l: b.Triangular("l"), sparse: b.Has("c"),
		weights: posterior.Factored{Mean: b.Matrix("weights")}, logEvidence: b.Matrix("log_evidence"), count: b.Matrix("observed"),
	}
	if kept.sparse {
		kept.mask, kept.weights.C, kept.weights.D = gaps.Complete(b, kept.l.Order()), b.Matrix("c"), b.Matrix("d")
	} else {
		kept.mask = gaps.Where(b.Matrix("seen"))
	}
	return kept
}

// replace takes over next, if the call that wrote it and returned err was completed.
func (f *Fitted[T]) replace(next *Fitted[T], err error) error {
	if completed(err) {
		*f, *next = *next, *f
	}
	return closing(err, next.outputs())
}

// closing releases the outputs, and returns err itself unless that fails too.
func closing[T engine.Float](err error, outputs []run.Output[T]) error {
	if failure := operand.Close(outputs); failure != nil {
		return errors.Join(err, failure)
	}
	return err
}

// Fit conditions the prior on the data, in n³/3 operations, or 3nm² with inducing points.
// It takes the hyperparameters as given; [Gradient] serves to tune them. It heeds
// [WithLeaveOneOut] and [engine.WithJitter].
func Fit[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Fitted[T], prior Prior[T], data Data[T], options ...engine.Option) error {
	if out == nil {
		return operand.ErrNoResult
	}
	next, workspace := &Fitted[T]{family: family{prior.Kernel, prior.Approximation}}, &basis[T]{}
	call := run.Call[T]{Name: "gp-fit", Outputs: next.outputs(), Status: &next.Status, Settings: run.Apply(options)}
	err := prior.learn(ctx, e, call, data, workspace, belief.keep)
	return closing(out.replace(next, err), workspace.outputs())
}

// Add conditions on more data without factoring again: O(n²) operations for one point, or O(m²)
// with inducing points. An exact fit's jitter is added to their noise too. The destination
// may be the fit itself; a member that fails is then lost.
func Add[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Fitted[T], fit Fitted[T], data Data[T]) error {
	call, err := fit.call("gp-add", data.inputs()...)
	if err != nil {
		return err
	}
	if out == nil {
		return operand.ErrNoResult
	}
	next := &Fitted[T]{family: fit.family}
	call.Outputs, call.Status = next.outputs(), &next.Status
	return out.replace(next, gaps.Call[T]{Call: call, Routes: gaps.Methods(fit.family.add), Owned: perPoint}.Run(ctx, operand.Runner(e)))
}

func (f family) add(b *program.Builder, kind gaps.Kind, _ run.Rung) {
	post, noise := f.recall(b), b.Matrix("noise")
	if b.Has("jitter") {
		b.Output("jitter", b.Matrix("jitter"))
		if !post.sparse {
			noise = noise.Add(b.Matrix("jitter"))
		}
	}
	if r := post.read(noise, kind.Mask(b)); post.sparse {
		post = newSparse(post, r, f.approximation).oneByOne()
	} else {
		post = post.extended(r)
	}
	post.outputEvidence()
	post.keep()
}

// Predict finds the posterior at the t×d points xTest, in n²t operations. It takes them a few
// hundred at a time, so its workspace does not grow with t. It heeds [WithFullCov].
func Predict[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], fit Fitted[T], xTest engine.Batch[T], options ...engine.Option) error {
	call, err := fit.call("gp-predict", testPoints(xTest))
	if err != nil {
		return err
	}
	if out == nil {
		return operand.ErrNoResult
	}
	settings := run.Apply(options)
	call.Outputs, call.Status, call.Settings = out.outputs(), &out.Status, settings
	call.Routes = run.Stages(func(b *program.Builder) { fit.family.recall(b).outputPrediction(settings.FullCov) })
	return operand.Runner(e).Run(ctx, &call)
}
