package gp

import (
	"context"
	"errors"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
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
	Redone int // how many members needed more than the fast method

	form                                     form
	lengthscale, variance, period, priorMean engine.Batch[T]
	points, seen, l, weights, c, d           engine.Batch[T] // as in a conditioned process
}

// Close releases whatever lives on a device.
func (f *Fitted[T]) Close() error { return run.Close(f.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (f Fitted[T]) Clone() Fitted[T] {
	run.Detach(&f.Status, f.outputs(nil))
	return f
}

// Select returns the listed members without a copy, as [engine.Batch.Select] does, to predict from or add to.
// As a destination it is replaced, and f stays as it was.
func (f Fitted[T]) Select(members []int) Fitted[T] {
	run.SelectEach(members, &f.Status, f.outputs(nil))
	return f
}

func (f *Fitted[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(f.Summary.outputs(list),
		run.Out("Lengthscale", &f.lengthscale), run.Out("Variance", &f.variance), run.Out("Period", &f.period), run.Out("Mean", &f.priorMean),
		run.Out("points", &f.points), run.Out("seen", &f.seen), run.Out("l", &f.l),
		run.Out("weights", &f.weights), run.Out("c", &f.c), run.Out("d", &f.d))
}

// describe adds f to the call's inputs.
func (f *Fitted[T]) describe(call *run.Call[T]) {
	if f.l.IsAbsent() {
		call.Refuse("the process has not been fitted")
		return
	}
	call.Read(
		run.In("the fitted X", "m,d", run.Required, f.points), run.In("seen", "m", run.Optional, f.seen),
		run.In("l", "m,m", run.Triangular, f.l), run.In("weights", "m", run.Required, f.weights),
		run.In("c", "m,m", run.Optional, f.c), run.In("d", "m", run.Optional, f.d),
		run.In("LogEvidence", "", run.Required, f.LogEvidence), run.In("Observed", "", run.Required, f.Observed),
		run.In("Jitter", "", run.Optional, f.Jitter))
	if f.form.isModel() {
		model := Model[T]{Terms: f.form.terms, Basis: f.form.basis, Lengthscale: f.lengthscale, Variance: f.variance, Period: f.period, Mean: f.priorMean}
		model.describe(call, f.points)
		return
	}
	prior := Prior[T]{Kernel: f.form.kernel, Approximation: f.form.approximation, Lengthscale: f.lengthscale, Variance: f.variance, Mean: f.priorMean}
	prior.describe(call)
}

// outputFit writes a Fitted, and readFit reads one.
func (f conditioned) outputFit() {
	b := f.unit.Builder()
	for _, name := range []string{"Lengthscale", "Variance", "Period", "Mean"} {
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

func (f form) readFit(b *program.Builder) conditioned {
	fit := conditioned{
		process: f.readProcess(b), points: b.Matrix("the fitted X"), l: b.Triangular("l"), sparse: b.Has("c"),
		weights: posterior.Factored{Mean: b.Matrix("weights")}, logEvidence: b.Matrix("LogEvidence"), count: b.Matrix("Observed"),
	}
	if fit.sparse {
		fit.mask, fit.weights.C, fit.weights.D = gaps.Complete(b, fit.l.Order()), b.Matrix("c"), b.Matrix("d")
	} else {
		fit.mask = gaps.Where(b.Matrix("seen"))
	}
	return fit.withEstimatedTrend()
}

// replace takes over next, if the call that wrote it and returned err was completed.
func (f *Fitted[T]) replace(next *Fitted[T], err error) error {
	if run.Completed(err) {
		*f, *next = *next, *f
	}
	return closing(err, next.outputs(nil))
}

// closing releases the outputs, and returns err itself unless that fails too.
func closing[T engine.Float](err error, outputs []run.Output[T]) error {
	if failure := run.Close(outputs); failure != nil {
		return errors.Join(err, failure)
	}
	return err
}

// Fit conditions the prior on the data, in n³/3 operations, or 3nm² with inducing points.
// It takes the hyperparameters as given; [Gradient] serves to tune them. It heeds
// [WithLeaveOneOut], [engine.WithJitter] and [engine.WithCondition].
func Fit[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Fitted[T], prior Prior[T], data Data[T], options ...engine.Option) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call, next, workspace := run.BeginWith(e, "gp-fit", options), &Fitted[T]{form: prior.form()}, &inducingFactor[T]{}
	data.describe(call)
	call.Outputs, call.Status, call.Redone = next.outputs(call.Outputs), &next.Status, &next.Redone
	err := prior.condition(ctx, e, call, &data, workspace, writeFit)
	return closing(out.replace(next, err), workspace.outputs(nil))
}

// Add conditions on more data without factoring again: O(n²) operations for one point, or O(m²)
// with inducing points. An exact fit's jitter is added to their noise too. The destination
// may be the fit itself; a member that fails is then lost.
func Add[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Fitted[T], fit Fitted[T], data Data[T]) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call, next := run.Begin(e, "gp-add"), &Fitted[T]{form: fit.form}
	fit.describe(call)
	data.describe(call)
	call.Outputs, call.Status, call.Redone = next.outputs(call.Outputs), &next.Status, &next.Redone
	return out.replace(next, gaps.Run(ctx, call, func(run.Choices) []gaps.Route { return gaps.Methods(fit.form.add) }))
}

func (f form) add(b *program.Builder, kind gaps.Kind) {
	post, noise := f.readFit(b), b.Matrix("Noise")
	if b.Has("Jitter") {
		b.Output("jitter", b.Matrix("Jitter"))
		if !post.sparse {
			noise = noise.Add(b.Matrix("Jitter"))
		}
	}
	if r := post.read(noise, kind.Mask(b.Matrix("Y"))); post.sparse {
		post = newSparse(post, r, f.approximation).oneByOne()
	} else {
		post = post.extended(r).withEstimatedTrend()
		post.outputCondition()
	}
	post.outputEvidence()
	post.outputFit()
}

// Predict finds the posterior at the t×d points xTest, in n²t operations. It takes them a few
// hundred at a time, so its workspace does not grow with t. It heeds [WithFullCov].
func Predict[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], fit Fitted[T], xTest engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "gp-predict", options)
	fit.describe(call)
	call.Read(testPoints(xTest))
	if out != nil {
		call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	}
	return call.Run(ctx, func(c run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { fit.form.readFit(b).outputPrediction(c.Has(wantFullCov)) })
	})
}
