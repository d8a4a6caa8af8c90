package gaussian

import (
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
)

// A StateSpace is a state that moves as xₜ₊₁ = Fxₜ + noise, and is read at each of T steps.
//
// Any part of it may change from step to step. A member then holds T matrices one below another, as
// in an F of Tn×n or an H of Tk×n, or T vectors as rows, as in an RDiag or an Offset of T×k. Entry t
// of F and Q moves the state from step t to t + 1, so the last is not used.
type StateSpace[T engine.Float] struct {
	F       engine.Batch[T] // n×n
	Q       engine.Batch[T] // n×n, the covariance of the noise, which may be singular
	Sensors Linear[T]
}

var (
	driftParameter, diffuseParameter = run.NewParameter(), run.NewParameter()
	resumes                          = run.NewSwitch()
)

// WithDrift makes the state of a [StateSpace] move as xₜ₊₁ = Fxₜ + drift + noise. That is a vector of
// length n, or T×n with a row for each step: a known control input, for one.
func WithDrift[T engine.Float](drift engine.Batch[T]) engine.Option {
	var batch any = run.Batch[T](drift)
	return func(s *run.Settings) { driftParameter.SetBatch(s, batch) }
}

// WithDiffuse says that nothing is known at first of some states of a [StateSpace]. It takes a vector
// with 1 for each of those d states and 0 for the others, or a scalar for all. Their rows and columns of
// the prior's Cov are ignored, and the results are exactly the limit as their variances κ grow.
//
// So a variance that the readings have not determined is +∞, and a covariance may be ±∞. LogEvidence is the
// limit of log p + (d/2)·log κ, which is +∞ unless the series determines all d. A member fails with
// [engine.Inaccurate] if rounding leaves that in doubt, as when a regressor changes only in its last digits.
func WithDiffuse[T engine.Float](states engine.Batch[T]) engine.Option {
	var batch any = run.Batch[T](states)
	return func(s *run.Settings) { diffuseParameter.SetBatch(s, batch) }
}

// WithResume says that the prior is that of the step before the series, as an earlier result of
// [WithLastOnly] is. So the state moves before its first reading. If F, Q or the drift change from step
// to step, entry t then moves the state into step t.
func WithResume() engine.Option { return resumes.TurnOn }

// eachStep ends the name of an input that has an entry for each step.
const eachStep = " (for each step)"

// describe adds the model, its prior and the series to the call's inputs.
func (m *StateSpace[T]) describe(call *run.Call[T], prior *Normal[T], series engine.Batch[T]) {
	drift, diffuse := call.Argument(driftParameter, "WithDrift"), call.Argument(diffuseParameter, "WithDiffuse")
	m.Sensors.describe(call, prior)
	call.Read(run.In("F", "n,n", run.Required, m.F), run.In("Q", "n,n", run.Symmetric, m.Q),
		run.In("series", "T,k", run.Observations, series),
		run.In("drift", "n", run.Optional, drift), run.In("diffuse", "n", run.Optional|run.Repeats, diffuse))

	steps, k := series.Dims()
	n, _ := prior.Mean.Dims()
	describeSteps(call, steps, n, k)
	for _, flag := range diffuse.Host() {
		if flag != 0 && flag != 1 {
			call.Refuse("diffuse holds %v, but should hold only 0 and 1", flag)
			break
		}
	}
	for i := range call.Inputs {
		if in := &call.Inputs[i]; in.Name == "Cov" && diffuse.Present() {
			in.Traits |= run.Unscreened // the program looks at the part that counts
		}
	}
}

// stepwiseInputs says what each input is called, and how it is shaped, if it has an entry for each step.
var stepwiseInputs = map[string]struct {
	name  string
	shape shape.Axes
}{
	"F": {"F" + eachStep, "T*n,n"}, "Q": {"Q" + eachStep, "T*n,n"}, "drift": {"drift" + eachStep, "T,n"},
	"H": {"H" + eachStep, "T*k,n"}, "R": {"R" + eachStep, "T*k,k"},
	"RDiag": {"RDiag" + eachStep, "T,k"}, "Offset": {"Offset" + eachStep, "T,k"},
}

// describeSteps finds the inputs that have an entry for each step, and moves them behind the series, which gives T.
func describeSteps[T engine.Float](call *run.Call[T], steps, n, k int) {
	for i := len(call.Inputs) - 1; i >= 0; i-- {
		in := call.Inputs[i]
		stepwise, may := stepwiseInputs[in.Name]
		if !may || !in.Batch.Present() || !hasSteps(in.Shape, in.Batch.Layout(), steps, n, k) {
			continue
		}
		// Which entries count depends on the step, so the programs look at them as they go.
		in.Name, in.Shape, in.Traits = stepwise.name, stepwise.shape, in.Traits&run.Symmetric|run.Unscreened
		copy(call.Inputs[i:], call.Inputs[i+1:])
		call.Inputs[len(call.Inputs)-1] = in
	}
}

// hasSteps reports whether an input, whose one entry would have the given axes, is meant to have one for each
// step. So is one with an entry for each move between steps, which then gets a message that says what is wanted.
func hasSteps(axes shape.Axes, got run.Layout, steps, n, k int) bool {
	length := k
	if axes[0] == 'n' {
		length = n
	}
	if isVector := len(axes) == 1; isVector {
		return got.Rows == steps && got.Cols == length && (steps != 1 || length != 1)
	}
	return got.Rows != length && (got.Rows == steps*length || axes == "n,n" && got.Rows == (steps-1)*length)
}
