package gp

import (
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/neighbours"
)

// A metric is the distance of one term: r² = Σ((x − x′)/lengthscale)² over its factors and dimensions. It is
// Euclidean in some features, which are the coordinates and then their points on the circle of each period.
type metric struct {
	dimensions int
	periods    []float64
	weights    []float64 // of the features, the greatest being 1, so that equal lengthscales leave ties exact
}

// metrics returns those of a model whose hyperparameters are one member's, unless any is not a length.
func (m *Model[T]) metrics(dimensions int) (all []metric, ok bool) {
	lengthscales, periods := m.Lengthscale.Data(), m.Period.Data()
	if slices.ContainsFunc(slices.Concat(lengthscales, periods), func(l T) bool { return l <= 0 || !isFinite(l) || !isFinite(1/l) }) {
		return nil, false
	}
	_, cols := m.Lengthscale.Dims()
	for _, term := range m.Terms {
		d := metric{dimensions: dimensions, weights: make([]float64, dimensions)}
		for _, kernel := range term {
			for k := range dimensions {
				if weight := 1 / float64(lengthscales[k%cols]); kernel == Periodic {
					d.weights = append(d.weights, weight, weight)
				} else {
					d.weights[k] = math.Hypot(d.weights[k], weight)
				}
			}
			if lengthscales = lengthscales[cols:]; kernel == Periodic {
				d.periods, periods = append(d.periods, float64(periods[0])), periods[1:]
			}
		}
		greatest := slices.Max(d.weights)
		for k := range d.weights {
			d.weights[k] /= greatest
		}
		all = append(all, d)
	}
	return all, true
}

func isFinite[T engine.Float](x T) bool { return !math.IsNaN(float64(x * 0)) }

func appendFeatures[T engine.Float](features []float64, d *metric, point []T) []float64 {
	for _, x := range point[:d.dimensions] {
		features = append(features, float64(x))
	}
	for _, period := range d.periods {
		for _, x := range point[:d.dimensions] {
			sin, cos := math.Sincos(2 * math.Pi * (math.Mod(float64(x), period) / period))
			features = append(features, cos, sin)
		}
	}
	return features
}

// A searcher finds neighbours for one thread.
type searcher[T engine.Float] struct {
	metrics []metric
	trees   []*neighbours.Tree

	features []float64
	found    [][]neighbours.Neighbour
	picked   []int32
	_        [64]byte // keeps the next thread's out of this one's cache line
}

// nearest returns up to count of the readings before the given one, except for the excluded one. The terms pick in turn.
// The result is good until the next call.
func (s *searcher[T]) nearest(point []T, count, before, excluded int) []int32 {
	wanted := count
	if excluded >= 0 {
		wanted++
	}
	s.found = slices.Grow(s.found[:0], len(s.trees))[:len(s.trees)]
	for t, tree := range s.trees {
		s.features = appendFeatures(s.features[:0], &s.metrics[t], point)
		s.found[t] = tree.Nearest(s.found[t], s.features, wanted, before)
	}
	s.picked = s.picked[:0]
	for rank := range wanted {
		for _, found := range s.found {
			if rank >= len(found) || len(s.picked) == count || int(found[rank].Index) == excluded {
				continue
			}
			if len(s.found) == 1 || !slices.Contains(s.picked, found[rank].Index) {
				s.picked = append(s.picked, found[rank].Index)
			}
		}
	}
	return s.picked
}

// byLocality returns the indices of some points, sorted by counting so that those which are close come together.
func (s *searcher[T]) byLocality(points []T, columns int) []int {
	localities, starts := make([]int32, len(points)/columns), make([]int, s.trees[0].Localities()+1)
	for i := range localities {
		s.features = appendFeatures(s.features[:0], &s.metrics[0], points[i*columns:])
		localities[i] = int32(s.trees[0].Locality(s.features))
		starts[localities[i]+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	order := make([]int, len(localities))
	for i, locality := range localities {
		order[starts[locality]] = i
		starts[locality]++
	}
	return order
}

// conditioningSets are the nearest earlier neighbours of one member's readings.
type conditioningSets struct {
	observed []int32 // the rows that they were found for
	width    int
	indices  []int32 // into observed: width for each reading, of which the first readings use fewer
}

func (c *conditioningSets) of(reading int) []int32 {
	return c.indices[reading*c.width:][:min(reading, c.width)]
}
