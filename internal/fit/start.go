package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The evidence has several maxima, mostly at different lengthscales. So the range from under the
// gaps between readings to over their span is cut into bands, and each start is the best of a few probes in one.
var probes = []struct{ place, noiseRatio float64 }{{0.2, 0.03}, {0.5, 1}, {0.8, 0.003}}

const (
	// The least lengthscale of a start over the usual gap, and the greatest over the span.
	shortestProbe, longestProbe = 0.3, 2
	// Where gaps are uneven, the bands reach this share of the way, in logarithms, from the usual one to the least.
	towardsLeastGap = 0.8
	// Under the gaps, the process is hard to tell from noise. A noisy start there drifts away from
	// the maximum at which the process explains even the closest readings, so the first band's are quiet.
	quietRatio = 0.03
)

// bandedTerms returns how many terms have their lengthscales sought in bands: those that are not periodic, and at least one.
func (f Fitter) bandedTerms() int {
	return max(1, len(slices.DeleteFunc(slices.Clone(f.Kernel), Term.isPeriodic)))
}

// bands returns, for each start, a band for each dimension of each banded term. The first starts have the same
// band in all of a term's dimensions, and the terms far apart. The others have a mixture that is always the same.
func (f Fitter) bands() (starts [][]int, count int) {
	terms := f.bandedTerms()
	count = (f.Starts + f.Dimensions*terms - 1) / (f.Dimensions * terms)
	random := rand.New(rand.NewPCG(1, 2))
	for start := range f.Starts {
		bands := make([]int, f.Dimensions*terms)
		for k := range bands {
			if bands[k] = (start + k/f.Dimensions*count/terms) % count; start >= count {
				bands[k] = random.IntN(count)
			}
		}
		starts = append(starts, bands)
	}
	return starts, count
}

// probe returns a point of unit variance, at a place within the given bands of so many.
func (s *subject) probe(bands []int, count int, place, noiseRatio float64) point {
	at, rest := make(point, 0, len(s.box.Lower)), bands
	beyond := math.Inf(1) // how far the lengthscales exceed the spans
	quiet := true
	for _, term := range s.kernel {
		if term.isPeriodic() {
			at, beyond = s.appendSeason(at, term, bands[0], place), 0
			continue
		}
		for range term {
			for k, a := range s.axes {
				shortest := a.usualGap + min(math.Log(shortestProbe), towardsLeastGap*(a.leastGap-a.usualGap))
				longest := a.span + math.Log(longestProbe)
				length := shortest + (longest-shortest)*(float64(rest[k])+place)/float64(count)
				at, beyond = append(at, length), min(beyond, max(0, length-a.span))
				quiet = quiet && rest[k] == 0 && length <= a.usualGap
			}
		}
		rest = rest[len(s.axes):]
	}
	if quiet {
		noiseRatio = min(noiseRatio, quietRatio)
	}
	for range s.kernel {
		at = append(at, math.Log(1/float64(len(s.kernel))))
	}
	// Over a span that is short of its lengthscale, a process shows only (span/ℓ)² of its variance.
	at = append(at, math.Log(noiseRatio)-2*beyond)
	for i := range s.kernel.logLengthscales(at) {
		at[i] = min(max(at[i], s.box.Lower[i]), s.box.Upper[i])
	}
	return at
}

// appendSeason adds the lengthscales of a periodic term. The place says how smooth its shape is, and the band how soon that changes.
func (s *subject) appendSeason(at point, term Term, band int, place float64) point {
	lifetime := [...]float64{3, 0.5}[band%2] // in spans
	for _, f := range term {
		for _, a := range s.axes {
			if f.isPeriodic() {
				at = append(at, 2*place-1.2)
			} else {
				at = append(at, a.span+math.Log(lifetime))
			}
		}
	}
	return at
}

// start gives each subject its searches, and calls probed with the share of probes that are made.
func (b *batch) start(ctx context.Context, probed func(share float64)) error {
	starts, count := b.bands()
	members := len(b.subjects) * b.Starts
	tried, best, bestEvidence := make([]point, members), make([]point, members), make([]float64, members)
	for round, probe := range probes {
		for member := range tried {
			s := b.subjects[member/b.Starts]
			tried[member] = s.probe(starts[member%b.Starts], count, probe.place, probe.noiseRatio)
			b.add(s, tried[member])
		}
		if err := b.evaluate(ctx); err != nil {
			return err
		}
		for member, at := range tried {
			evidence := b.rescale(member, b.subjects[member/b.Starts], at)
			if !math.IsNaN(evidence) && (best[member] == nil || evidence > bestEvidence[member]) {
				best[member], bestEvidence[member] = at, evidence
			}
		}
		probed(float64(round+1) / float64(len(probes)))
	}
	for member, at := range best {
		if s := b.subjects[member/b.Starts]; at != nil {
			s.searchFrom(at)
		}
	}
	return nil
}

// rescale moves an evaluated point to its best variance, and returns the evidence there. With q = yᵀK_y⁻¹y
// and n readings besides the trend's, the slope in the scale of K_y is ½(q − n), and the best scale is q/n.
// Known errors do not scale, so with those the point stays.
func (b *batch) rescale(member int, s *subject, at point) float64 {
	evidence := b.slopes.LogEvidence.Data()[member]
	if b.hasErrors {
		return evidence
	}
	slope, half := floats.Sum(b.slopes.ByLogVariance.At(member))+b.slopeByNoise(member), float64(s.readings()-s.basis())/2
	logScale := math.Log1p(max(slope/half, 1/widestRatio-1)) // q is 0 for readings that lie on the trend
	floats.AddConst(logScale, b.Kernel.logVariances(at))
	return evidence + slope - half*logScale
}
