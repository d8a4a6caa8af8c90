package neighbours

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/spatial/kdtree"
)

// layouts draw coordinates: scattered, on a grid that is full of ties, all equal, over many orders of magnitude, and adjacent.
var layouts = []func(*rand.Rand) float64{
	(*rand.Rand).NormFloat64,
	func(r *rand.Rand) float64 { return 1.7e9 + float64(r.IntN(6)) },
	func(*rand.Rand) float64 { return 3 },
	func(r *rand.Rand) float64 { return math.Exp(100 * r.NormFloat64()) },
	func(r *rand.Rand) float64 { return 1 + 0x1p-52*float64(r.IntN(3)) },
}

func draw(r *rand.Rand, count int, from func(*rand.Rand) float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = from(r)
	}
	return values
}

func forEachLayout(check func(r *rand.Rand, points, weights []float64)) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, layout := range layouts {
		for _, n := range []int{0, 1, leafSize, leafSize + 1, 200} {
			for d := 1; d <= 3; d++ {
				check(r, draw(r, n*d, layout), []float64{1, 0.25, 3}[:d])
			}
		}
	}
}

func TestNearestAreThoseOfASort(t *testing.T) {
	forEachLayout(func(r *rand.Rand, points, weights []float64) {
		tree, flat := NewTree(slices.Clone(points), weights), &Tree{points: points, weights: weights}
		for query := range slices.Chunk(points, len(weights)) {
			count, before := r.IntN(40), r.IntN(len(tree.indices)+1)
			var all []Neighbour
			for i := range before {
				all = append(all, Neighbour{flat.distance(query, i), int32(i)})
			}
			slices.SortStableFunc(all, func(a, b Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
			got := tree.Nearest(nil, query, count, before)
			require.True(t, slices.Equal(all[:min(count, before)], got), "%d before %d: %v", count, before, got)
		}
	})
}

func TestEachPointOfTheOrderIsTheFarthestFromThoseBefore(t *testing.T) {
	forEachLayout(func(_ *rand.Rand, points, weights []float64) {
		flat, gaps := &Tree{points: points, weights: weights}, slices.Repeat([]float64{math.Inf(1)}, len(points)/len(weights))
		order := MaxMinOrder(points, weights)
		require.Len(t, order, len(gaps))
		for _, next := range order {
			require.Equal(t, slices.Index(gaps, slices.Max(gaps)), next)
			for i := range gaps {
				gaps[i] = min(gaps[i], flat.distance(flat.point(next), i))
			}
			gaps[next] = -1
		}
	})
}

// BenchmarkNearest finds 30 of 200,000 points in a square, beside gonum's tree.
func BenchmarkNearest(b *testing.B) {
	const n, count = 200_000, 30
	r := rand.New(rand.NewPCG(1, 2))
	points := draw(r, 2*n, (*rand.Rand).Float64)
	b.Run("ours", func(b *testing.B) {
		tree, found := NewTree(slices.Clone(points), []float64{1, 1}), []Neighbour(nil)
		for b.Loop() {
			found = tree.Nearest(found, []float64{r.Float64(), r.Float64()}, count, n)
		}
	})
	b.Run("gonum", func(b *testing.B) {
		var list kdtree.Points
		for point := range slices.Chunk(points, 2) {
			list = append(list, point)
		}
		tree := kdtree.New(list, false)
		for b.Loop() {
			tree.NearestSet(kdtree.NewNKeeper(count), kdtree.Point{r.Float64(), r.Float64()})
		}
	})
}
