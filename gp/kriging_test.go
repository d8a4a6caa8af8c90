package gp_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/neighbours"
)

// A survey is readings in the unit square, to be kriged with a Matérn ½ kernel of unit variance.
type survey struct{ x, y, test []float64 }

const surveyNeighbours, surveyLengthscale, surveyNoise = 30, 0.05, 0.1

func newSurvey(n int) survey {
	p := newProblem(1, 1)
	return survey{p.uniform(n, 2, 0, 1).Data(), p.uniform(n, 1, -1, 1).Data(), p.uniform(n, 2, 0, 1).Data()}
}

// byEngine returns the means, and then the variances.
func (s survey) byEngine(t testing.TB, e *engine.Engine[float64]) []float64 {
	model := gp.Model[float64]{Terms: []gp.Term{{gp.Matern12}}, Variance: number(1), Lengthscale: number(surveyLengthscale), Neighbours: surveyNeighbours}
	data := gp.Data[float64]{X: engine.SharedMatrix(s.x, len(s.y), 2), Y: vector(s.y...), Noise: number(surveyNoise)}
	var out prediction
	require.NoError(t, model.Regress(t.Context(), e, &out, data, engine.SharedMatrix(s.test, len(s.y), 2), gp.WithoutEvidence()))
	return slices.Concat(out.Mean.Data(), out.Variance.Data())
}

// A finder builds a tree, and returns the function that lists a point's neighbours as x, x and y.
type finder func(survey) func(point []float64, into [][3]float64)

func byGonumTree(s survey) func([]float64, [][3]float64) {
	points, readings := kdtree.Points{}, map[*float64]float64{}
	for i, y := range s.y {
		points, readings[&s.x[2*i]] = append(points, s.x[2*i:][:2]), y
	}
	tree, keeper := kdtree.New(points, false), kdtree.NewNKeeper(surveyNeighbours)
	return func(point []float64, into [][3]float64) {
		keeper.Heap = append(keeper.Heap[:0], kdtree.ComparableDist{Dist: math.Inf(1)})
		tree.NearestSet(keeper, kdtree.Point(point))
		for i, near := range keeper.Heap {
			x := near.Comparable.(kdtree.Point)
			into[i] = [3]float64{x[0], x[1], readings[&x[0]]}
		}
	}
}

func byOurTree(s survey) func([]float64, [][3]float64) {
	tree, found := neighbours.NewTree(slices.Clone(s.x), []float64{1, 1}), []neighbours.Neighbour(nil)
	return func(point []float64, into [][3]float64) {
		found = tree.Nearest(found, point, surveyNeighbours, len(s.y))
		for i, near := range found {
			into[i] = [3]float64{s.x[2*near.Index], s.x[2*near.Index+1], s.y[near.Index]}
		}
	}
}

// byLoop is plain Go that allocates nothing for a point, and fuses the kernel, the factorization and both solves.
func (s survey) byLoop(index finder) []float64 {
	const m = surveyNeighbours
	kernel := func(a, b []float64) float64 {
		dx, dy := a[0]-b[0], a[1]-b[1]
		return math.Exp(math.Sqrt(dx*dx+dy*dy) * (-1 / surveyLengthscale))
	}
	find, results := index(s), make([]float64, 2*len(s.y))
	var near [m][3]float64
	var l [m][m]float64
	var v, w [m]float64
	for t := range s.y {
		point := s.test[2*t:][:2]
		find(point, near[:])
		for i := range m {
			for j := range i {
				l[i][j] = (kernel(near[i][:], near[j][:]) - floats.Dot(l[i][:j], l[j][:j])) * l[j][j]
			}
			row := l[i][:i]
			l[i][i] = 1 / math.Sqrt(1+surveyNoise-floats.Dot(row, row))
			v[i], w[i] = (kernel(near[i][:], point)-floats.Dot(row, v[:i]))*l[i][i], (near[i][2]-floats.Dot(row, w[:i]))*l[i][i]
		}
		results[t], results[len(s.y)+t] = floats.Dot(v[:], w[:]), 1-floats.Dot(v[:], v[:])
	}
	return results
}

func TestKrigingAgreesWithAPlainLoop(t *testing.T) {
	s := newSurvey(2500)
	for _, index := range []finder{byGonumTree, byOurTree} {
		require.InDeltaSlice(t, s.byLoop(index), s.byEngine(t, open(t)), 1e-12)
	}
}

// BenchmarkKriging predicts 200,000 points from as many readings, on one thread. Each time includes the tree and the search.
func BenchmarkKriging(b *testing.B) {
	s, e := newSurvey(200_000), engine.New[float64](cpu.New(cpu.WithThreads(1)))
	b.Cleanup(func() { require.NoError(b, e.Close()) })
	for _, contender := range []struct {
		name string
		run  func()
	}{
		{"engine", func() { s.byEngine(b, e) }},
		{"loop with gonum's tree", func() { s.byLoop(byGonumTree) }},
		{"loop with our tree", func() { s.byLoop(byOurTree) }},
	} {
		b.Run(contender.name, func(b *testing.B) {
			for b.Loop() {
				contender.run()
			}
		})
	}
}
