package gaussian

import (
	"context"
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Filter runs the Kalman filter over a series of T×k readings, from the prior at its first
// step, in O(n³ + k³) operations a step. The state stays in the backend's fastest memory.
// A member's Mean is T×n, and its Cov is the T covariances one below another. With
// [WithLastOnly] they are those of the final step, and [WithResume] goes on from there.
// LogEvidence and Observed cover all steps.
//
// A member for which any step would lose digits, as under a vague prior, is redone in factored form
// for as many steps as it needs. It fails as in [Update]. It heeds [WithDiffuse], [WithDrift],
// [WithVariances], [WithInnovations] and [engine.WithCheck];
// [engine.WithCondition], which gives the worst step's; and [engine.WithJitter], which adds to R a
// multiple of the mean diagonal of HQHᵀ + R or, if that is zero, of the prior's HΣHᵀ.
func Filter[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model StateSpace[T], series engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "filter", options)
	model.describe(call, &prior, series)
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		return overSeries(call, c, noHindsight, func(f *filter) { f.run(newReport(f.system, c.Has(wantLastOnly))) })
	})
}

// Hindsight says what a backward pass will want of a filter.
type hindsight uint8

const (
	noHindsight hindsight = iota
	ofNoise               // only the adjoints
	ofStates              // the smoothed states too
)

// A head is how a filter takes its first steps. It takes the others in covariance form, with no diffuse part.
type head struct {
	steps int
	form  stateForm
}

// A stateForm is a way to hold the state, from the fastest to the most careful.
type stateForm int

const (
	covarianceForm stateForm = iota
	splitForm
	factoredForm
)

// headLengths returns how many steps a head has, from the first attempt to the last.
// Readings pin an observable state down within n steps, or later if some are missing.
func headLengths(n, steps int) []int {
	var lengths []int
	for _, length := range []int{n, 4 * n, 32 * n} {
		if length > 0 && 2*length <= steps {
			lengths = append(lengths, length)
		}
	}
	return slices.Compact(append(lengths, steps))
}

// overSeries returns the routes that write a program with one head after another, from the cheapest.
func overSeries[T engine.Float](call *run.Call[T], c run.Choices, wanted hindsight, write func(*filter)) []gaps.Route {
	given := map[string]run.Layout{}
	for _, in := range call.Inputs {
		if in.Batch.Present() {
			given[in.Name] = in.Batch.Layout()
		}
	}
	_, diffuse := given["diffuse"]
	correlated, lengths := max(given["R"].Cols, given["R"+eachStep].Cols) > 1, headLengths(given["Mean"].Rows, given["series"].Rows)
	var methods []gaps.Method
	try := func(h head) {
		methods = append(methods, func(b *program.Builder, kind gaps.Kind) { write(newFilter(readSystem(b, kind, c), h, wanted)) })
	}
	each := func(form stateForm, lengths []int) {
		for _, length := range lengths {
			try(head{length, form})
		}
	}
	all := lengths[len(lengths)-1:]
	switch {
	case diffuse && correlated:
		each(factoredForm, lengths)
	case diffuse:
		each(covarianceForm, lengths)
		each(factoredForm, lengths)
	case wanted == ofStates && all[0] > 0:
		try(head{})
		each(splitForm, lengths)
		each(factoredForm, lengths)
	default:
		try(head{})
		each(splitForm, lengths[:len(lengths)-1])
		each(factoredForm, all)
	}
	return gaps.Methods(methods...)
}

// A segment is the steps that one estimator takes.
type segment struct {
	estimator
	stretches []stretch
}

// A filter is the forward pass over a series.
type filter struct {
	*system
	head      head
	hindsight hindsight
	segments  []segment
	diffuse   *posterior.Diffuse // while there may be a diffuse part

	logEvidence                  posterior.Total
	count, worstCondition        program.Value
	innovations, stepLogEvidence program.Value // or zero Values
}

func newFilter(s *system, h head, wanted hindsight) *filter {
	return &filter{system: s, head: h, hindsight: wanted, logEvidence: posterior.NewTotal(s.Builder), count: s.Zeros(1, 1), worstCondition: s.Zeros(1, 1)}
}

// run takes all the steps, and hands the filtered states to the report, unless that is nil.
func (f *filter) run(filtered *report) {
	if f.Choices.Has(wantInnovations) {
		f.innovations, f.stepLogEvidence = f.Result("innovation", f.steps, f.k), f.Result("step_log_evidence", f.steps, 1)
	}
	x := f.start()
	if f.head.steps > 0 || f.steps == 0 {
		f.follow(x, 0, f.head.steps, filtered)
	}
	if f.head.steps < f.steps {
		x = f.afterHead(x)
		f.follow(x, f.head.steps, f.steps, filtered)
	}
	filtered.finish(x.current())
	if f.diffuse == nil {
		f.Output("log_evidence", f.logEvidence.Sum)
	} else {
		f.diffuse.RequireUnambiguous()
		f.logEvidence.Sum.RequireFinite()
		f.OutputUnchecked("log_evidence", posterior.Limit(f.logEvidence.Sum, f.diffuse.Remains()))
	}
	f.Output("observed", f.count)
	condition.Output(f.Builder, func() program.Value { return f.worstCondition })
}

func (f *filter) start() estimator {
	switch f.head.form {
	case splitForm:
		return startSplitForm(f.prior)
	case covarianceForm:
		x := startCovarianceForm(f.prior)
		if f.isDiffuse() {
			part := posterior.NewDiffuse(f.system.diffuse, f.n)
			x.diffuse, f.diffuse = &part, &part
		}
		return x
	}
	x := startFactoredForm(f.prior, f.system.diffuse, f.hindsight == ofStates)
	if f.diffuse = x.diffuse; !f.q.perStep {
		noise := posterior.Semidefinite(f.q.all.AsSymmetric())
		x.noise = &noise
	}
	return x
}

// afterHead returns the estimator that goes on from the head's.
func (f *filter) afterHead(x estimator) estimator {
	if f.diffuse != nil {
		f.diffuse.RequireDetermined()
		f.diffuse = nil
	}
	switch x := x.(type) {
	case covarianceEstimator:
		x.diffuse = nil
		return x
	case splitEstimator:
		return x.joined()
	}
	return startCovarianceForm(x.current().moments)
}

// follow takes the steps from, …, to − 1.
func (f *filter) follow(x estimator, from, to int, filtered *report) {
	stretches := divide(from, to, f.tapeSize(x))
	for i := range stretches {
		if s := &stretches[i]; s.blocks == 0 {
			s.tape = f.tapeSteps(x, s.from, s.to, filtered)
		} else {
			s.tape = newTape(program.At(0), s.blocks)
			f.Loop(s.blocks, func(block program.Span) {
				s.save(block, x)
				f.Loop(s.blockLength(), func(t program.Span) { f.step(x, t.Plus(s.firstOf(block)), filtered) })
			})
		}
	}
	f.segments = append(f.segments, segment{x, stretches})
}

// tapeSize returns about how many numbers a backward pass needs of each step.
func (f *filter) tapeSize(x estimator) int {
	size := (f.n + f.k + 1) * f.k
	switch factored, isFactored := x.(factoredEstimator); {
	case f.hindsight == noHindsight:
		return 0
	case f.hindsight == ofNoise:
		return size
	case isFactored:
		return size + 2*factored.C.Height()*(factored.C.Width()+1)
	}
	return size + f.n*(f.n+x.current().mean.Width())
}

// tapeSteps takes the steps from, …, to − 1, and records them all.
func (f *filter) tapeSteps(x estimator, from, to int, filtered *report) tape {
	p := newTape(program.At(from), to-from)
	if from == 0 && f.firstMove() == 0 {
		p = newTape(program.At(-1), to+1)
		x.keep(p, program.At(-1))
	}
	if from < min(f.firstMove(), to) {
		p.record(program.At(0), x, f.update(x, program.At(0), filtered))
		from++
	}
	f.Loop(to-from, func(t program.Span) {
		t = t.Shifted(from)
		p.record(t, x, f.step(x, t, filtered))
	})
	return p
}

// replay takes one block of a stretch again, and records it.
func (f *filter) replay(x estimator, s stretch, block program.Span) tape {
	p := newTape(s.firstOf(block), s.blockLength())
	s.restore(block, x)
	f.Unchecked(func() {
		f.Loop(p.length, func(t program.Span) {
			t = t.Plus(p.first)
			x.predict(f.dynamicsInto(t))
			p.record(t, x, x.update(f.readingsAt(t)))
		})
	})
	return p
}

// step moves the state into step t, and updates it.
func (f *filter) step(x estimator, t program.Span, filtered *report) correction {
	d := f.dynamicsInto(t)
	f.checkDynamics(d, f.head.form == factoredForm)
	x.predict(d)
	return f.update(x, t, filtered)
}

// update takes the readings of step t.
func (f *filter) update(x estimator, t program.Span, filtered *report) correction {
	r := f.readingsAt(t)
	f.checkReadings(r, f.head.form == factoredForm)
	if condition.Wanted(f.Builder) {
		f.Unchecked(func() { f.noteCondition(r.condition(x.current().cov)) })
	}
	innovation := r.innovation(x.current().mean)
	c := x.update(r)
	f.logEvidence.Add(c.logEvidence)
	f.count.Set(f.count.Add(r.mask.Count()))
	if f.innovations.Builder() != nil {
		f.innovations.Rows(t).SetUnchecked(r.mask.Choose(innovation, f.Const(math.NaN())).T())
		f.stepLogEvidence.Rows(t).Set(c.logEvidence)
	}
	filtered.step(t, x.current())
	return c
}

// noteCondition keeps the worst condition number of the steps that have no diffuse part.
func (f *filter) noteCondition(number program.Value) {
	if f.diffuse != nil {
		number = f.diffuse.Remains().Select(f.Const(1), number)
	}
	f.worstCondition.Set(f.worstCondition.Max(number))
}
