package gp

import (
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// readings are Data within a program, in the units of the process. A gap is a reading of 0
// with unit noise, and its row of x is zero for a Model, but may be anything for a Prior.
type readings struct {
	x, y, noise program.Value
	mask        gaps.Mask
}

func (p process) read(noise program.Value, mask gaps.Mask) readings {
	b := noise.Builder()
	posterior.RequireVariances(mask.Keep(b.Matrix("Noise")))
	x := b.Matrix("X")
	if p.isModel() {
		x = mask.Keep(x)
	}
	return readings{x, mask.Keep(p.standardised(b.Matrix("Y"))), mask.Noise(noise.Div(p.unit)), mask}
}

// readJittered adds to the noise the jitter's multiple of the mean diagonal of K + noise.
func (p process) readJittered(kind gaps.Kind) readings {
	b := p.unit.Builder()
	noise, mask := b.Matrix("Noise"), kind.Mask(b.Matrix("Y"))
	return p.read(noise.PlusJitter(mask.Average(noise).Add(p.variance)), mask)
}

// plusNoise returns K + noise.
func (r readings) plusNoise(k program.Symmetric) program.Symmetric {
	return r.mask.Block(k).PlusDiagonal(r.noise)
}

// exact conditions the process on the readings, in n³/3 operations.
func (p process) exact(r readings) conditioned { return p.exactWith(r, p.among(r.x)) }

// exactWith is exact for a caller who already has K.
func (p process) exactWith(r readings, covariance program.Symmetric) conditioned {
	k, count := r.plusNoise(covariance).CholeskyWithNugget(r.noise), r.mask.Count()
	w, logDensity := posterior.Whitened(k, r.y, count)
	return conditioned{
		process: p, points: r.x, mask: r.mask, l: k.L, weights: posterior.Factored{Mean: w},
		logEvidence: p.restoredDensity(logDensity, count), count: count,
	}
}

// outputCondition reports that of K + noise, for exact regression.
func (f conditioned) outputCondition() {
	condition.Output(f.unit.Builder(), func() program.Value { return condition.OfFactor(f.l, f.mask) })
}

// extended conditions an exact posterior on q more readings, in O(n²q + nq² + q³) operations.
func (f conditioned) extended(r readings) conditioned {
	n, q := f.points.Height(), r.x.Height()
	cross := f.mask.Keep(r.mask.Keep(f.between(r.x, f.points)).T())
	l := f.l.Extended(cross, r.plusNoise(f.among(r.x)))

	old, added := program.Range(0, n), program.Range(n, n+q)
	rows, count := l.Full().Rows(added), r.mask.Count()
	corner := program.CholeskyFactor{L: rows.Cols(added).LowerTriangle()}
	w, logDensity := posterior.Whitened(corner, r.y.MinusProduct(rows.Cols(old), f.weights.Mean), count)

	f.points, f.mask = f.points.Over(r.x), gaps.Where(f.mask.Seen().Over(r.mask.Seen()))
	f.l, f.weights.Mean = l, f.weights.Mean.Over(w)
	return f.plusEvidence(logDensity, count)
}

// plusEvidence adds the evidence of count standardised readings.
func (f conditioned) plusEvidence(logDensity, count program.Value) conditioned {
	f.logEvidence, f.count = f.logEvidence.Add(f.restoredDensity(logDensity, count)), f.count.Add(count)
	return f
}
