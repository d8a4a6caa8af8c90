package conformance

import (
	"math/rand/v2"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// samplers lists the operations that draw.
func samplers[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"sample", poseSample[T]},
		{"sample-singular", poseSingularSample[T]},
		{"cholesky-sample", poseCholeskySample[T]},
		{"woodbury-sample", poseWoodburySample[T]},
		{"gp-sample", poseProcessSample[T]},
	}
}

func poseSample[T engine.Float](t trial) problem[T] { return sampling[T](t.anyForm(2)) }

// poseSingularSample has a covariance that is zero in its first row, which takes the pivoted factorization.
func poseSingularSample[T engine.Float](t trial) problem[T] {
	singular := source(dominant).firstRow(0).transposed()
	return sampling[T](append(form{dense("mean", t.n, 1, signed), triangular("cov", t.n, singular)}, make(form, 3)...))
}

func sampling[T engine.Float](x form) problem[T] {
	return problem[T]{arguments: x, via: invoke("sample", "draws"), distribution: x.define, streams: []int{x[0].rows}}
}

func poseCholeskySample[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{givenFactor(t.n)}, via: invoke("cholesky-sample", "draws"), streams: []int{t.n},
		distribution: func(in []matrix) normal { return normal{zeros(t.n, 1), in[0].zeroAbove().gram()} },
	}
}

func poseWoodburySample[T engine.Float](t trial) problem[T] {
	const m = 2
	return problem[T]{
		arguments: []argument{dense("z_diag", t.n, 1, positive), dense("u", t.n, m, small), dense("w", m, m, source(dominant).mirrored())},
		via:       invoke("woodbury-factor woodbury-sample", "draws"), streams: []int{t.n, m},
		distribution: func(in []matrix) normal {
			return normal{zeros(t.n, 1), diagonal(t.n, in[0]).plus(in[1].times(in[2]).times(in[1].t())).symmetrised()}
		},
	}
}

// poseProcessSample gives half of the members a repeated test point, which takes the pivoted factorization.
func poseProcessSample[T engine.Float](t trial) problem[T] {
	r := t.withCandidates(t.coin())
	test, distinct := &r.arguments[7], r.arguments[7].source
	test.rows, test.source = min(test.rows, t.n+1), func(random *rand.Rand, rows, cols int) matrix {
		points := distinct(random, rows, cols)
		copy(points.row(1), points.row(random.IntN(2)))
		return points
	}
	return problem[T]{
		arguments: r.arguments, via: t.query(r, "sample", "draws"), streams: []int{test.rows},
		distribution: func(in []matrix) normal { return r.posterior(in).normal },
	}
}

// drawsFromDistribution recovers, from draws that are μ + Aε for known ε, a root A of the covariance.
func (s *suite[T]) drawsFromDistribution(t trial, p problem[T]) {
	draws, seed, first := 2*t.n+12, t.Uint64(), t.IntN(1000)
	p.via = p.via.with("draws", draws).with("seed", seed)
	w, d := p.draw(t, max(2, t.count(t.n*draws)), 0), p.destination(s.engine)
	require.NoError(t, d.last().Start(first))
	require.NoError(t, d.call(t.Context(), w.batches(t)))
	for member, in := range w.members {
		noise := matrix{cols: draws}
		for stream, width := range p.streams {
			part := tabulate(width, draws, func(j, i int) float64 { return program.Draw(seed, first+member, stream, i*width+j) })
			noise.rows, noise.data = noise.rows+width, append(noise.data, part.data...)
		}
		want, got := p.distribution(in), memberOf(*d.outputs[0], member)
		centred := tabulate(got.rows, got.cols, func(i, j int) float64 { return got.at(i, j) - want.mean.data[j] })
		root := noise.gram().inverseTimes(noise.times(centred)).t()
		require.Empty(t, departure(root.times(noise).t(), centred, s.tolerance(got.cols)*centred.largest()), "member %d", member)
		require.Empty(t, departure(root.gram(), want.cov, s.tolerance(got.cols)*2), "member %d", member)
	}
}
