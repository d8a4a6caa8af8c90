package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// factors covers what is particular to some operations: jitter, draws, and the edges of updates.
func (s *suite[T]) factors(t *testing.T) {
	few := []int{s.Sizes[len(s.Sizes)/4], s.Sizes[len(s.Sizes)*2/3]}
	s.sweep(t, "jitter", few, s.jittersOnlyWhatNeedsIt)
	s.sweep(t, "pivot-underflow", few, s.refusesPivotsThatUnderflow)
	s.sweep(t, "sample", few[:1], s.drawsHaveTheCovariance)
	s.sweep(t, "update-in-place", few, s.updatesInPlace)
	s.sweep(t, "update-scaled", few, s.updatesAtAnyScale)
	s.sweep(t, "push-through-scaled", few, s.pushesThroughAtAnyScale)
}

// batchOf rounds the members to T, and returns them as an exposed operand.
func batchOf[T engine.Float](t trial, members ...matrix) engine.Batch[T] {
	roundTo[T](members...)
	var data []float64
	for _, m := range members {
		data = append(data, m.data...)
	}
	return engine.Matrices(exposedInput[T](t, "of the test", data), len(members), members[0].rows, members[0].cols)
}

func (s *suite[T]) requireClose(t trial, got, want matrix, what string) {
	t.Helper()
	require.Empty(t, departure(got, want, s.tolerance(max(got.rows, got.cols))*want.largest()), what)
}

// jittersOnlyWhatNeedsIt has a healthy member, one with a repeated point, one that is a little
// indefinite, and one beyond help.
func (s *suite[T]) jittersOnlyWhatNeedsIt(t trial) {
	n := t.n + 1
	healthy := dominant(t.Rand, n, n).mirrored()
	repeated := tabulate(n, n, func(i, j int) float64 { return healthy.at(i%(n-1), j%(n-1)) })
	members := []matrix{healthy, repeated, repeated.minus(identity(n).scaled(4e-4)), healthy.scaled(-1)}
	a, y := batchOf[T](t, members...), engine.SharedVector(slices.Repeat([]T{1}, n))
	const good, bad = engine.Solved, engine.NotPositiveDefinite

	var plain, f, appended engine.Cholesky[T]
	var out engine.Solution[T]
	err := s.engine.Cholesky(t.Context(), &plain, a)
	requireStatuses(t, []engine.Status{good, bad, bad, bad}, plain.Status, err)
	require.True(t, plain.Jitter.IsAbsent())

	helped := []engine.Status{good, good, good, bad}
	err = s.engine.Cholesky(t.Context(), &f, a, engine.WithJitter())
	requireStatuses(t, helped, f.Status, err)
	err = s.engine.Solve(t.Context(), &out, a, y, engine.WithJitter())
	requireStatuses(t, helped, out.Status, err)
	nothing := engine.Cholesky[T]{L: engine.SharedMatrix[T](nil, 0, 0)}
	err = s.engine.CholeskyAppend(t.Context(), &appended, nothing, engine.SharedMatrix[T](nil, 0, n), a, engine.WithJitter())
	requireStatuses(t, helped, appended.Status, err)

	for _, jitter := range [][]T{f.Jitter.Data(), out.Jitter.Data(), appended.Jitter.Data()} {
		require.Zero(t, jitter[0])
		require.True(t, jitter[1] > 0 && float64(jitter[1]) < 1e4*s.element.Epsilon(), "a repeated point got %g", jitter[1])
		require.True(t, jitter[2] > 4e-4 && jitter[2] < 2e-3, "an eigenvalue of −4e-4 got %g", jitter[2])
		require.True(t, math.IsNaN(float64(jitter[3])))
	}
	for i, m := range members[:3] {
		s.requireClose(t, memberOf(f.L, i).gram(), m.plus(diagonal(n, memberOf(f.Jitter, i))), "LLᵀ")
		m, x := m.plus(diagonal(n, memberOf(out.Jitter, i))), memberOf(out.X, i)
		require.Less(t, m.times(x).minus(memberOf(y, 0)).largest(), s.tolerance(n)*m.largest()*x.largest())
	}
}

// drawsHaveTheCovariance allows each second moment and each mean five standard errors.
func (s *suite[T]) drawsHaveTheCovariance(t trial) {
	const draws, seed = 1000, 7
	n := min(t.n, 5)
	z, u, w := positive(t.Rand, n, 1), signed(t.Rand, n, 2), matrix{2, 2, []float64{4, 1.5, 1.5, 1}}
	cov := diagonal(n, z).plus(u.times(w).times(u.t()))

	var whole engine.Cholesky[T]
	var low engine.WoodburyFactor[T]
	require.NoError(t, s.engine.Cholesky(t.Context(), &whole, batchOf[T](t, cov, cov)))
	sum := engine.LowRankSum[T]{ZDiag: batchOf[T](t, z, z), U: batchOf[T](t, u, u), W: batchOf[T](t, w, w)}
	require.NoError(t, s.engine.WoodburyFactor(t.Context(), &low, sum))

	for _, sample := range []func(*engine.Result[T], uint64) error{
		func(out *engine.Result[T], seed uint64) error {
			return s.engine.CholeskySample(t.Context(), out, whole, draws, seed)
		},
		func(out *engine.Result[T], seed uint64) error {
			return s.engine.WoodburySample(t.Context(), out, low, draws, seed)
		},
	} {
		var out, again, other engine.Result[T]
		require.NoError(t, sample(&out, seed))
		require.NoError(t, sample(&again, seed))
		require.NoError(t, sample(&other, seed+1))
		require.True(t, sameBits(out.X.Data(), again.X.Data()), "a seed repeats its draws")

		x, allowed := memberOf(out.X, 0).t(), 5*math.Sqrt(2.0/draws)*cov.largest()
		moment := func(y matrix) matrix { return x.times(y).scaled(1.0 / draws) }
		require.Empty(t, departure(moment(x.t()), cov.mirrored(), allowed), "the covariance")
		require.Less(t, moment(oneOf(1)(t.Rand, draws, 1)).largest(), 5*math.Sqrt(cov.largest()/draws), "the mean")
		require.Less(t, moment(memberOf(out.X, 1)).largest(), allowed, "the covariance with another member")
		require.Less(t, moment(memberOf(other.X, 0)).largest(), allowed, "the covariance with another seed")
	}
}

// updatesInPlace builds a factor up from zeros, takes part away again, and uses it. The second
// member never reaches full rank, and keeps that status.
func (s *suite[T]) updatesInPlace(t trial) {
	n := t.n + 1
	root, extra, y := dominant(t.Rand, n, n), signed(t.Rand, n, 2), signed(t.Rand, n, 1)
	deficient := tabulate(n, n, func(i, j int) float64 { return root.at(i%(n-1), j) })
	start, err := s.engine.Upload(engine.SharedMatrix(make([]T, n*n), n, n))
	require.NoError(t, err)
	f, none, want := engine.Cholesky[T]{L: start}, engine.Batch[T]{}, []engine.Status{engine.Solved, engine.NotPositiveDefinite}
	var out engine.Solution[T]

	for _, change := range [][2]engine.Batch[T]{
		{batchOf[T](t, root, deficient), none}, {batchOf[T](t, extra, extra), none}, {none, batchOf[T](t, extra, extra)},
	} {
		err = s.engine.CholeskyUpdate(t.Context(), &f, f, change[0], change[1])
		requireStatuses(t, want, f.Status, err)
	}
	err = s.engine.CholeskySolve(t.Context(), &out, f, batchOf[T](t, y, y))
	requireStatuses(t, want, out.Status, err)
	x, err := s.engine.Download(out.X)
	require.NoError(t, err)
	s.requireClose(t, memberOf(x, 0), root.gram().inverseTimes(y), "x")
	require.NoError(t, f.Close())
	require.NoError(t, out.Close())
}

// refusesPivotsThatUnderflow shrinks the first or the last pivot, to where it keeps its digits and to where it does not.
func (s *suite[T]) refusesPivotsThatUnderflow(t trial) {
	var members []matrix
	for _, pivot := range []float64{s.element.Tiny(), s.element.Tiny() / 8} {
		for _, j := range []int{0, t.n - 1} {
			members = append(members, identity(t.n))
			members[len(members)-1].set(j, j, pivot)
		}
	}
	const good, bad = engine.Solved, engine.NotPositiveDefinite
	var out engine.Cholesky[T]
	err := s.engine.Cholesky(t.Context(), &out, batchOf[T](t, members...))
	requireStatuses(t, []engine.Status{good, good, bad, bad}, out.Status, err)
	for _, logDet := range out.LogDet.Data()[:2] {
		require.InEpsilon(t, math.Log(s.element.Tiny()), logDet, s.tolerance(t.n))
	}
}

// updatesAtAnyScale has rows so large or so small that their squares overflow or lose digits.
func (s *suite[T]) updatesAtAnyScale(t trial) {
	n, edge := t.n, math.Sqrt(s.element.Tiny())
	l, plus, minus := dominant(t.Rand, n, n).zeroAbove(), signed(t.Rand, n, 2), small(t.Rand, n, 1)
	roundTo[T](l, plus, minus)
	want := l.gram().plus(plus.gram()).minus(minus.gram()).cholesky()
	for _, scales := range []source{oneOf(edge / 1024), oneOf(1024 / edge), oneOf(edge/0x1p20, 1, 0x1p20/edge)} {
		rows := diagonal(n, scales(t.Rand, n, 1))
		in := func(m matrix) engine.Batch[T] { return batchOf[T](t, rows.times(m)) }
		var out engine.Cholesky[T]
		require.NoError(t, s.engine.CholeskyUpdate(t.Context(), &out, engine.Cholesky[T]{L: in(l)}, in(plus), in(minus)))
		s.requireClose(t, rows.inverseTimes(memberOf(out.L, 0)), want, "L")
	}
}

// pushesThroughAtAnyScale moves scale from V to U, which leaves I + UVᵀ as it is, but would make
// a tiny entry of I + VᵀU look like the best pivot.
func (s *suite[T]) pushesThroughAtAnyScale(t trial) {
	n := t.n + 2
	corner := func(entries ...float64) source {
		return func(r *rand.Rand, rows, cols int) matrix {
			m := small(r, rows, cols).scaled(1e-4)
			addRow(m.data, 1, entries)
			return m
		}
	}
	u, v := corner(1, 0, 0, 1)(t.Rand, n, 2), corner(-1, 1, 1, 0)(t.Rand, n, 2)
	roundTo[T](u, v)
	scales := diagonal(2, matrix{2, 1, []float64{0x1p20, 0x1p-20}})
	var out engine.Result[T]
	require.NoError(t, s.engine.PushThrough(t.Context(), &out, batchOf[T](t, u.times(scales)), batchOf[T](t, scales.inverseTimes(v.t()).t())))
	s.requireClose(t, scales.inverseTimes(memberOf(out.X, 0).t()).t(), identity(n).plus(u.times(v.t())).inverseTimes(u), "x")
}
