package gaussian_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// compressed is a sparse matrix by rows.
type compressed struct {
	offsets, columns []int
	values           []float64
}

func compress(count int, rows, columns []int, values []float64) compressed {
	m := compressed{make([]int, count+1), make([]int, len(rows)), make([]float64, len(rows))}
	for _, row := range rows {
		m.offsets[row+1]++
	}
	for row := range count {
		m.offsets[row+1] += m.offsets[row]
	}
	filled := make([]int, count)
	for i, row := range rows {
		at := m.offsets[row] + filled[row]
		m.columns[at], m.values[at] = columns[i], values[i]
		filled[row]++
	}
	return m
}

func (m compressed) over(features batch, noise float64) gaussian.Ragged[float64] {
	return gaussian.Ragged[float64]{Features: features, Offsets: m.offsets, Columns: m.columns, Values: vector(m.values...), Noise: number(noise)}
}

// longTailed returns ratings by user and by item. The one of rank i has about 1/i^0.8 of the first's.
func longTailed(r *rand.Rand, users, items, ratings int) (byUser, byItem compressed) {
	draw := func(count int) []int {
		drawn, order := make([]int, ratings), r.Perm(count)
		for i := range drawn {
			drawn[i] = order[int(math.Pow(1+r.Float64()*(math.Pow(float64(count+1), 0.2)-1), 5))-1]
		}
		return drawn
	}
	user, item, values := draw(users), draw(items), make([]float64, ratings)
	for i := range values {
		values[i] = float64(1 + r.IntN(5))
	}
	return compress(users, user, item, values), compress(items, item, user, values)
}

// ridgeByLoop is what a Go programmer writes without the engine: the normal equations of
// each row in turn, in one triangle, solved by Cholesky's method. It allocates nothing for a row.
func ridgeByLoop(weights []float64, m compressed, features []float64, d int, ridge float64) {
	a := make([]float64, d*d)
	dot := func(x, y []float64) (sum float64) {
		for k, entry := range x {
			sum += entry * y[k]
		}
		return sum
	}
	for row := range len(m.offsets) - 1 {
		w := weights[row*d:][:d]
		clear(a)
		clear(w)
		for at := m.offsets[row]; at < m.offsets[row+1]; at++ {
			x, value := features[m.columns[at]*d:][:d], m.values[at]
			for i, xi := range x {
				sums := a[i*d:][:i+1]
				for j, xj := range x[:i+1] {
					sums[j] += xi * xj
				}
				w[i] += xi * value
			}
		}
		for i := range d {
			l := a[i*d:][:i+1]
			for j := range i {
				l[j] = (l[j] - dot(l[:j], a[j*d:])) / a[j*d+j]
			}
			l[i] = math.Sqrt(l[i] + ridge - dot(l[:i], l))
			w[i] = (w[i] - dot(l[:i], w)) / l[i]
		}
		for i := d - 1; i >= 0; i-- {
			w[i] /= a[i*d+i]
			for j, l := range a[i*d:][:i] {
				w[j] -= l * w[i]
			}
		}
	}
}

// alsSweeps returns one sweep over users and then items, by the engine and by the loop. Each returns the items' factors.
func alsSweeps(t testing.TB, users, items, ratings, d int, options ...engine.Option) (byEngine, byLoop func() []float64) {
	r := easy{rand.New(rand.NewPCG(1, 0))}
	byUser, byItem := longTailed(r.Rand, users, items, ratings)
	start, prior := r.matrix(items, d), normal{Precision: engine.SharedFromGonum[float64](identity(d))}
	e := engine.New[float64](cpu.New(cpu.WithThreads(1)))
	t.Cleanup(func() { require.NoError(t, e.Close()) })

	var user, item gaussian.Posterior[float64]
	userFactors, itemFactors := make([]float64, users*d), make([]float64, items*d)
	return func() []float64 {
			require.NoError(t, gaussian.Regress(t.Context(), e, &user, prior, byUser.over(start, 1), options...))
			require.NoError(t, gaussian.Regress(t.Context(), e, &item, prior, byItem.over(user.Mean, 1), options...))
			return item.Mean.Data()
		}, func() []float64 {
			ridgeByLoop(userFactors, byUser, start.Data(), d, 1)
			ridgeByLoop(itemFactors, byItem, userFactors, d, 1)
			return itemFactors
		}
}

func TestSweepOfLeastSquaresMatchesALoop(t *testing.T) {
	for _, option := range []engine.Option{nil, gaussian.WithoutEvidence()} {
		byEngine, byLoop := alsSweeps(t, 1500, 300, 12_000, 16, option)
		require.InDeltaSlice(t, byLoop(), byEngine(), 1e-11)
	}
}

// BenchmarkAlternatingLeastSquares times sweeps over 100,000 ratings with d = 16, on one thread. The
// contenders take turns, so that a busy host slows them alike. The loop finds no evidence.
func BenchmarkAlternatingLeastSquares(b *testing.B) {
	for _, size := range [][2]int{{1000, 1700}, {5000, 2000}, {20_000, 5000}} {
		b.Run(fmt.Sprintf("users=%d,items=%d", size[0], size[1]), func(b *testing.B) {
			means, loop := alsSweeps(b, size[0], size[1], 100_000, 16, gaussian.WithoutEvidence())
			withEvidence, _ := alsSweeps(b, size[0], size[1], 100_000, 16)
			require.InDeltaSlice(b, loop(), means(), 1e-9)
			require.InDeltaSlice(b, loop(), withEvidence(), 1e-9)
			var seconds [3]float64
			for b.Loop() {
				for i, sweep := range []func() []float64{loop, means, withEvidence} {
					start := time.Now()
					sweep()
					seconds[i] += time.Since(start).Seconds()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e3*seconds[1]/float64(b.N), "ms/sweep")
			b.ReportMetric(seconds[0]/seconds[1], "×loop")
			b.ReportMetric(seconds[0]/seconds[2], "×loop-with-evidence")
		})
	}
}
