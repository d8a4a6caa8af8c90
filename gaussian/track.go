package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Motion is a state that moves as x′ = F(dt)·x + Drift(dt) + N(0, Q(dt)) in the time dt, and is then read.
// The three are polynomials, each given by as many coefficients as it needs, one below another from the
// constant on. A position and its velocity under white acceleration, for one, have
//
//	F = [1 0; 0 1] + [0 1; 0 0]·dt  and  Q = 0 + [0 0; 0 1]·dt + [0 ½; ½ 0]·dt² + [⅓ 0; 0 0]·dt³,
//
// so F is 4×2 and Q is 8×2. Zeros and ones in shared coefficients cost nothing in a large batch.
type Motion[T engine.Float] struct {
	F       engine.Batch[T] // n×n coefficients
	Q       engine.Batch[T] // symmetric n×n coefficients
	Drift   engine.Batch[T] // rows of n coefficients; zero if absent
	Sensors Linear[T]

	_ struct{}
}

// Track moves each track on by its own time step dt, and updates it with its readings y: [Predict] and [Update]
// in one pass over memory. NaN in y is a missed reading, and such a track keeps its prediction, as does one that
// [WithGate] rejects. It fails and takes options as Update does, but has one path.
//
// To update in place, give out.Normal as the prior. Between calls, write to it to start a new track. The tracks
// alternate between two arrays, as with [engine.WithRecycling], so on the host a loop allocates nothing. There, the
// prior is good until the next call, and can restore a track that has failed. After an error that is no
// [*engine.BatchError], out.Normal is as it was.
func Track[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model Motion[T], dt, y engine.Batch[T], options ...engine.Option) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call, before := run.BeginWith(e, "track", options), out.Normal
	call.Settings.Recycle = true
	model.describe(call, &prior)
	call.Read(run.In("dt", "", run.Required, dt))
	describeReadings(call, y)
	err := out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		return gaps.Methods(tracking(tickInJosephForm, c), tracking(tickInFactoredForm, c))
	})
	if !run.Completed(err) && before.Mean.Data() != nil && out.Mean.Data() != nil {
		out.Normal = before
	}
	return err
}

func (m *Motion[T]) describe(call *run.Call[T], prior *Normal[T]) {
	m.Sensors.describe(call, prior)
	call.Read(run.In("F", "f,n", run.Required, m.F), run.In("Q", "q,n", run.Symmetric, m.Q), run.In("Drift", "d,n", run.Optional, m.Drift))
	n, _ := prior.Mean.Dims()
	fRows, _ := m.F.Dims()
	qRows, _ := m.Q.Dims()
	if n > 0 && (fRows == 0 || fRows%n != 0 || qRows == 0 || qRows%n != 0) {
		call.Refuse("F has %d rows and Q has %d, but each should be one or more coefficients of n = %d rows", fRows, qRows, n)
	}
}

// A tick moves a prior on, and returns that prediction and the function that updates it.
type tick func(moments, dynamics) (predicted moments, update func(readings) updated)

func tracking(take tick, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		prior, g := readMoments(b), readGated(b, kind)
		d := readMotion(b, prior.mean.Height())
		checkCovariances(c, prior.cov, d.q)
		posterior.RequireVariances(prior.cov.Diagonal().Min(d.q.Diagonal()))
		predicted, update := take(prior, d)

		s := readSensors(b).jittered(g.mask, predicted.cov)
		s.checkNoise(c, g.mask)
		r := s.read(lessOffset(g.y), g.mask)
		g.output(predicted, update(r), c)
		condition.Output(b, func() program.Value { return r.condition(predicted.cov) })
	}
}

// tickInJosephForm finds the covariance from the one before the move, as a sum with no differences. With J = I − KH,
//
//	Σ′ = (JF)Σ(JF)ᵀ + JQJᵀ + KRKᵀ.
//
// A variance that falls by a factor κ loses only √κ, so a newborn track with a vague prior needs no second pass.
// The member is flagged if the terms of that sum cancel, or if √κ times the gain's loss is over the limit.
func tickInJosephForm(prior moments, d dynamics) (moments, func(readings) updated) {
	b, n := prior.mean.Builder(), prior.mean.Height()
	motion := sensors{h: d.f}.withNoise(d.q)
	cov, moved := motion.predictedCov(prior.cov.Full())
	predicted, sizes := moments{d.move(prior.mean), cov}, motion.termSizes(prior.cov.Diagonal()).Add(d.q.Diagonal())
	return predicted, func(r readings) updated {
		innovationCov, cross := r.predictedCov(cov.Full())
		requireNotNegative(r.variances)
		s := innovationCov.TryCholesky()
		whitened, logEvidence := posterior.Whitened(s, r.innovation(predicted.mean), r.mask.Count())
		w := s.L.Solve(cross)
		c := correctionBy(s, w, whitened, logEvidence)

		keep := b.Identity(n).MinusProduct(c.gain, r.h)
		through := keep.Times(d.f)
		sum := program.SymmetricProduct(keep.Times(moved), through.T()).PlusProduct(keep.Times(d.q.Full()), keep.T())
		terms := through.Square().Times(prior.cov.Diagonal()).PlusProduct(keep.Square(), d.q.Diagonal())
		if r.correlated {
			sum.AddProduct(c.gain.Times(r.r.Full()), c.gain.T())
			terms.AddProduct(c.gain.Square(), r.variances)
		} else {
			sum.AddProduct(c.gain, c.gain.T(), r.variances)
		}
		loss := s.L.PivotLoss(r.termSizes(sizes).Add(r.variances))
		loss.RequireAtMost(lossLimit(b), engine.Inaccurate)
		requireNoCancellation(sum.Diagonal(), sizes.MulAdd(loss.Square().Scale(1/lossLimit(b)), terms))
		return updated{moments{predicted.mean.PlusProduct(w.T(), whitened), sum}, c}
	}
}

func tickInFactoredForm(prior moments, d dynamics) (moments, func(readings) updated) {
	x := startFactoredForm(prior, program.Value{}, false)
	x.predict(d)
	return x.current().clone(), func(r readings) updated {
		c := x.update(r)
		return updated{x.current().moments, c}
	}
}

func readMotion(b *program.Builder, n int) dynamics {
	dt := b.Matrix("dt")
	d := dynamics{f: polynomial(b.Matrix("F"), n, dt), q: polynomial(b.Symmetrics("Q"), n, dt).AsSymmetric()}
	if b.Has("Drift") {
		d.drift = polynomial(b.Matrix("Drift"), 1, dt).T()
	}
	return d
}

// polynomial returns Σᵢ Aᵢxⁱ for coefficients with the given number of rows. It is written in products, from
// which machine code drops the zeros.
func polynomial(coefficients program.Value, rows int, x program.Value) program.Value {
	b := x.Builder()
	if coefficients.Height() == 0 {
		return b.Zeros(rows, coefficients.Width())
	}
	sum, power := coefficients.Rows(program.Range(0, rows)).Clone(), x
	for i := 1; i < coefficients.Height()/rows; i++ {
		a := coefficients.Rows(program.At(i).Blocks(rows))
		b.Loop(rows, func(row program.Span) { sum.Rows(row).AddProduct(power, a.Rows(row)) })
		power = power.Mul(x)
	}
	return sum
}
