package fit

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/schur/schur/internal/bfgs"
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

// bands returns, for each start, a band for each dimension. The first starts have the same band
// in all dimensions, and the others a mixture that is always the same.
func (f Fitter) bands() (starts [][]int, count int) {
	count = (f.Starts + f.Dimensions - 1) / f.Dimensions
	random := rand.New(rand.NewPCG(1, 2))
	for start := range f.Starts {
		bands := make([]int, f.Dimensions)
		for k := range bands {
			if bands[k] = start; start >= count {
				bands[k] = random.IntN(count)
			}
		}
		starts = append(starts, bands)
	}
	return starts, count
}

// probe returns a point of unit variance, at a place within the given bands of so many.
func (s *subject) probe(bands []int, count int, place, noiseRatio float64) point {
	at := make(point, 0, len(bands)+2)
	beyond := math.Inf(1) // how far the lengthscales exceed the spans
	quiet := true
	for k, a := range s.axes {
		shortest := a.usualGap + min(math.Log(shortestProbe), towardsLeastGap*(a.leastGap-a.usualGap))
		longest := a.span + math.Log(longestProbe)
		at = append(at, shortest+(longest-shortest)*(float64(bands[k])+place)/float64(count))
		beyond = min(beyond, max(0, at[k]-a.span))
		quiet = quiet && bands[k] == 0 && at[k] <= a.usualGap
	}
	if quiet {
		noiseRatio = min(noiseRatio, quietRatio)
	}
	// Over a span that is short of its lengthscale, a process shows only (span/ℓ)² of its variance.
	return append(at, 0, math.Log(noiseRatio)-2*beyond)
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
			evidence := b.rescale(member, b.subjects[member/b.Starts].readings(), at)
			if !math.IsNaN(evidence) && (best[member] == nil || evidence > bestEvidence[member]) {
				best[member], bestEvidence[member] = at, evidence
			}
		}
		probed(float64(round+1) / float64(len(probes)))
	}
	for member, at := range best {
		if s := b.subjects[member/b.Starts]; at != nil {
			s.searches = append(s.searches, bfgs.New(at, s.inverseCurvature(at), s.box))
		}
	}
	return nil
}

// rescale moves an evaluated point to its best variance, and returns the evidence there. With
// q = yᵀK_y⁻¹y, the slope in the scale of K_y is ½(q − n), and the best scale is q/n.
func (b *batch) rescale(member, readings int, at point) float64 {
	slope, half := b.slopeByScale(member), float64(readings)/2
	logScale := math.Log1p(slope / half)
	at[len(at)-2] += logScale
	return b.slopes.LogEvidence.Data()[member] + slope - half*logScale
}
