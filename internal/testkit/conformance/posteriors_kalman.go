package conformance

import (
	"math/rand/v2"

	"github.com/schur/schur/engine"
)

// A linear is the arguments mean, cov, h, r, r_diag and offset.
type linear []argument

// anyLinear poses k sensors. If exact, the first reads the first state without noise, which
// only the factored form gets right.
func (t trial) anyLinear(k int, gaps, exact bool) linear {
	h, r, rDiag, correlated := source(small), source(dominant), positive, t.coin()
	rows := []int{1, k}[t.IntN(2)]
	if exact {
		h, r, rDiag, rows = h.firstRow(1), source(dominant).firstRow(0).transposed(), rDiag.firstRow(0), k
	}
	return linear{
		dense("mean", t.n, 1, signed), triangular("cov", t.n, dominant), dense("h", k, t.n, h).withGaps(gaps),
		triangular("r", k, r).withGaps(gaps).onlyIf(correlated), dense("r_diag", rows, 1, rDiag).withGaps(gaps).onlyIf(!correlated),
		dense("offset", k, 1, signed).withGaps(gaps).onlyIf(t.coin()),
	}
}

// firstRow makes the first row x, 0, …, 0.
func (s source) firstRow(x float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		m := s(r, rows, cols)
		clear(m.row(0))
		m.data[0] = x
		return m
	}
}

func (s source) transposed() source {
	return func(r *rand.Rand, rows, cols int) matrix { return s(r, cols, rows).t() }
}

func (linear) prior(in []matrix) normal { return normal{in[0], in[1].mirrored()} }

// predict returns the distribution of the readings, and their covariance with x.
func (l linear) predict(x normal, in []matrix) (normal, matrix) {
	h, noise := in[2], in[3].mirrored()
	if l[3].source == nil {
		noise = diagonal(h.rows, in[4])
	}
	cross := h.times(x.cov)
	return normal{h.times(x.mean).plus(in[5].orZeros(h.rows)), cross.times(h.t()).plus(noise).symmetrised()}, cross
}

func (l linear) update(x normal, in []matrix, y matrix) conditioned {
	of, cross := l.predict(x, in)
	return x.given(of, cross, y)
}

func posePredict[T engine.Float](t trial) problem[T] {
	model := t.anyLinear(t.other(2), false, false)
	return problem[T]{
		arguments: model,
		via:       invoke("predict", "mean cov cross").with("cross", true),
		define: func(in []matrix) []matrix {
			y, cross := model.predict(model.prior(in), in)
			return []matrix{y.mean, y.cov, cross.t()}
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}

func poseKalmanUpdate[T engine.Float](exact bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		k, path := t.other(4), t.path()
		if exact {
			k = max(k, 1)
		}
		y, gaps := t.observations("y", k, 1)
		return kalmanUpdate[T](t.anyLinear(k, gaps, exact), y, path)
	}
}

func kalmanUpdate[T engine.Float](model linear, y argument, path string) problem[T] {
	return problem[T]{
		arguments: append(model, y),
		via:       invoke("update", "mean cov log_evidence observed gain").with("gain", true).with("path", path),
		define: func(in []matrix) []matrix {
			post := model.update(model.prior(in), in, in[6])
			return append(post.results(), post.gain)
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}

func poseFilter[T engine.Float](exact bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		n, k, steps, lastOnly := t.n, t.size(16*max(t.n, 8)), 2+t.IntN(4), t.coin()
		series, gaps := t.observations("series", steps, k)
		model := t.anyLinear(k, gaps, exact)
		return problem[T]{
			arguments: append(model, dense("f", n, n, small), triangular("q", n, dominant), series),
			via:       invoke("filter", "mean cov log_evidence observed").with("last", lastOnly),
			define: func(in []matrix) []matrix {
				x, f := model.prior(in), in[6]
				all := conditioned{normal: normal{matrix{rows: steps, cols: n}, matrix{rows: steps * n, cols: n}}}
				var now conditioned
				for step := range steps {
					now = model.update(x, in, matrix{k, 1, in[8].row(step)})
					all.mean.data, all.cov.data = append(all.mean.data, now.mean.data...), append(all.cov.data, now.cov.data...)
					all.logEvidence, all.observed = all.logEvidence+now.logEvidence, all.observed+now.observed
					x = normal{f.times(now.mean), f.times(now.cov).times(f.t()).plus(in[7].mirrored())}
				}
				if lastOnly {
					all.normal = now.normal
				}
				return all.results()
			},
			spoil: negateLast(7), refusal: engine.NotPositiveDefinite,
		}
	}
}

// findsStrayGap gives one member, in a batch too long to be glanced at whole, a gap that the
// others lack or a reading where they have a gap.
func (s *suite[T]) findsStrayGap(t trial) {
	const count, stray = 130, 1
	t.n = min(t.n, 5)
	for _, first := range []struct{ usual, stray float64 }{{1, nan}, {nan, 1}} {
		p := kalmanUpdate[T](t.anyLinear(3, true, false), dense("y", 3, 1, signed), "auto")
		w, d := p.draw(t, count, 0), p.destination(s.engine)
		for _, in := range w.members {
			in[6].data[0] = first.usual
		}
		w.members[stray][6].data[0] = first.stray
		s.verify(t, w, d, d.call(t.Context(), w.batches(t)))
	}
}
