package fit

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/schur/schur/internal/bfgs"
)

// The evidence has several maxima, mostly at different lengthscales. So the range from the usual
// gap between readings to their span is cut into bands, and each start is the best of a few probes in one.
var probes = []struct{ place, noiseRatio float64 }{{0.25, 1e-3}, {0.25, 0.1}, {0.25, 3}, {0.75, 1e-3}, {0.75, 0.1}, {0.75, 3}}

// shortestProbe is the least lengthscale of a start, over the usual gap.
const shortestProbe = 0.3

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
	for k, a := range s.axes {
		shortest := a.usualGap + math.Log(shortestProbe)
		at = append(at, shortest+(a.span-shortest)*(float64(bands[k])+place)/float64(count))
	}
	return append(at, 0, math.Log(noiseRatio))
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
			s.searches = append(s.searches, bfgs.New(at, s.box))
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
