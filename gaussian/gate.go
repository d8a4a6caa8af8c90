package gaussian

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

var gateParameter = run.NewParameter()

// WithGate makes [Update], [Correct] and [Track] reject outliers, and return Mahalanobis: the squared
// distance vᵀS⁻¹v of the observed entries from their prediction, which is χ² with that many degrees of freedom.
// A member whose distance is above the limit, or whose reading is infinite, keeps its prior, with a
// LogEvidence, Observed and Gain of zero. It does not fail.
func WithGate(limit float64) engine.Option {
	return func(s *run.Settings) { gateParameter.SetNumber(s, limit) }
}

// describeReadings adds y, and the gate if there is one, to the call's inputs.
func describeReadings[T engine.Float](call *run.Call[T], y engine.Batch[T]) {
	gate := call.Argument(gateParameter, "WithGate")
	if !gate.Present() {
		call.Read(run.In("y", "k", run.Observations, y))
		return
	}
	if limit := gate.Host()[0]; limit < 0 || math.IsNaN(float64(limit)) {
		call.Refuse("the gate is %v, but should be at least 0", limit)
	}
	call.Read(run.In("y", "k", run.Observations|run.Unbounded, y), run.In("gate", "", run.Unscreened, gate))
}

// gated is the input y within a program, on its way through the gate if there is one.
type gated struct {
	y    program.Value // with zeros for the entries that are too large to square
	huge program.Value // 1 if there are any
	mask gaps.Mask
}

func readGated(b *program.Builder, kind gaps.Kind) gated {
	y := b.Matrix("y")
	if !b.Has("gate") {
		return gated{y: y, mask: kind.Mask(y)}
	}
	mask := kind.Mask(y)
	for _, shift := range []string{"Offset", "predicted.Mean"} {
		if b.Has(shift) { // an infinity there is no outlier
			mask.Keep(b.Matrix(shift)).RequireFinite()
		}
	}
	huge := b.Const(1 / math.Sqrt(b.Tiny())).Less(y.Abs())
	return gated{huge.Select(b.Const(0), y), huge.Sum(), mask}
}

// output writes the posterior, or the prior if the gate rejects the readings. A distance of NaN passes, to fail the member.
func (g gated) output(prior moments, post updated, c run.Choices) {
	b, count := g.y.Builder(), g.mask.Count()
	if b.Has("gate") {
		zero, rejected := b.Const(0), b.Matrix("gate").Less(post.mahalanobis).Add(g.huge)
		b.OutputUnchecked("mahalanobis", g.huge.Select(b.Const(math.Inf(1)), post.mahalanobis))
		post.mean = rejected.Select(prior.mean, post.mean)
		post.cov = program.Lower.Map(program.Select, rejected, prior.cov.Lower(), post.cov.Lower()).AsSymmetric()
		post.logEvidence, post.gain, count = rejected.Select(zero, post.logEvidence), rejected.Select(zero, post.gain), rejected.Select(zero, count)
	}
	post.output()
	outputEvidence(post.logEvidence, count)
	if c.Has(wantGain) {
		b.Output("gain", post.gain)
	}
}
