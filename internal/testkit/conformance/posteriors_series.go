package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/schur/schur/engine"
)

func seriesOperations[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"smooth", poseSmooth[T](plainStart)},
		{"smooth-exact-sensor", poseSmooth[T](exactSensor)},
		{"smooth-diffuse", poseSmooth[T](diffuseStart)},
		{"filter-gradient", poseSeriesGradient[T](plainStart)},
		{"filter-gradient-diffuse", poseSeriesGradient[T](diffuseStart)},
		{"filter-gradient-exact-sensor", poseSeriesGradient[T](exactSensor)},
		{"track", poseTrack[T]},
		{"correct", poseCorrect[T]},
	}
}

// series checks whole series and online updates. The definitions take (Tn)³ operations, and the programs
// are long, so a few small members will do. A brief suite takes every other operation in each precision.
func (s *suite[T]) series(t *testing.T) {
	few, sizes, step := *s, []int{1, 3, 6}, 1
	few.Counts = []int{1, 3, 9, 17}
	if s.isBrief() {
		few.Counts, sizes, step = []int{3}, []int{2}, 2
	}
	all := seriesOperations[T]()
	for i := int(s.element) % step; i < len(all); i += step {
		few.sweep(t, all[i].name, sizes, func(t trial) { few.matchesDefinition(t, all[i].pose(t)) })
	}
}

// A difficulty says which of a filter's methods a problem needs.
type difficulty int

const (
	plainStart difficulty = iota
	exactSensor
	diffuseStart // of the first state, which every sensor reads
)

// The places of a stateSpace's arguments.
const (
	meanAt = iota
	covAt
	hAt
	rAt
	rDiagAt
	offsetAt
	fAt
	qAt
	driftAt
	seriesAt
	diffuseAt
)

// A stateSpace is a linear model that moves, and its series.
type stateSpace struct {
	arguments   []argument
	n, k, steps int
	resumes     bool
}

func (t trial) anyStateSpace(d difficulty) stateSpace {
	m := stateSpace{n: t.n, k: 1 + t.IntN(3), steps: 2 + t.IntN(4), resumes: d != diffuseStart && t.coin()}
	series, gaps := t.observations("series", m.steps, m.k)
	sensors := t.anyLinear(m.k, gaps, d == exactSensor)
	diffuse := dense("diffuse", m.n, 1, oneOf(0).firstRow(1)).withGaps(true).onlyIf(d == diffuseStart)
	if d == diffuseStart {
		series.source, sensors[hAt].source, sensors[covAt].gappy = series.source.withFirstColumn(0.5), sensors[hAt].source.withFirstColumn(1), true
	}
	m.arguments = append(sensors, dense("f", m.n, m.n, small), triangular("q", m.n, dominant), dense("drift", m.n, 1, signed).onlyIf(t.coin()), series, diffuse)
	for at := hAt; at <= driftAt; at++ {
		if a := m.arguments[at]; a.source != nil && (at != rDiagAt || a.rows == m.k) && t.IntN(3) == 0 {
			m.arguments[at] = a.stacked(a.name+"_steps", m.steps, isVectorAt(at))
		}
	}
	return m
}

func isVectorAt(at int) bool { return at == rDiagAt || at == offsetAt || at == driftAt }

func (s source) withFirstColumn(x float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		m := s(r, rows, cols)
		for i := range rows {
			m.set(i, 0, x)
		}
		return m
	}
}

// stacked returns count of the argument one below another, with vectors as rows. Some may go unused.
func (a argument) stacked(name string, count int, isVector bool) argument {
	all := argument{name: name, rows: count * a.rows, cols: a.cols, stack: count, gappy: true}
	if isVector {
		all.rows, all.cols = count, a.rows
	}
	all.source = func(r *rand.Rand, rows, cols int) matrix {
		m := matrix{rows: rows, cols: cols}
		for range count {
			m.data = append(m.data, a.source(r, a.rows, a.cols).data...)
		}
		return m
	}
	return all
}

// entry views the i-th of the matrices that lie one below another in m, or all of m if there is one at most.
func (m matrix) entry(i, rows, cols int) matrix {
	if len(m.data) <= rows*cols {
		return m
	}
	return matrix{rows, cols, m.data[i*rows*cols:][:rows*cols]}
}

func (m matrix) block(i, j, rows, cols int) matrix {
	return tabulate(rows, cols, func(row, col int) float64 { return m.at(i+row, j+col) })
}

func (m matrix) setBlock(i, j int, b matrix) {
	for row := range b.rows {
		copy(m.row(i + row)[j:], b.row(row))
	}
}

// A joint is all states and readings of a series as one normal distribution, given the observed readings.
// With the prior's state first, x = Gw for independent w, and y = Hx + noise has the covariance S.
type joint struct {
	stateSpace
	first       int    // the index of step 0 among the states
	x           normal // smoothed
	hg          matrix // HG
	gain        matrix // S⁻¹Cov(y, x)
	precision   matrix // S⁻¹, with zeros at the gaps
	weighted    matrix // S⁻¹(y − E y)
	logEvidence float64
	observed    int
}

// stack returns the distributions of w and of the readings' noise, G and H.
func (j joint) stack(in []matrix) (w, noise normal, g, h matrix) {
	n, k, all := j.n, j.k, (j.first+j.steps)*j.n
	w, noise = normal{zeros(all, 1), zeros(all, all)}, normal{zeros(j.steps*k, 1), zeros(j.steps*k, j.steps*k)}
	g, h = identity(all), zeros(j.steps*k, all)
	w.mean.setBlock(0, 0, in[meanAt])
	w.cov.setBlock(0, 0, in[covAt].mirrored())
	for move := range j.first + j.steps - 1 {
		to := (move + 1) * n
		copy(w.mean.data[to:], in[driftAt].entry(move, n, 1).data)
		w.cov.setBlock(to, to, in[qAt].entry(move, n, n).mirrored())
		g.setBlock(to, 0, in[fAt].entry(move, n, n).times(g.block(to-n, 0, n, to)))
	}
	for t := range j.steps {
		r := in[rAt].entry(t, k, k).mirrored()
		if in[rAt].data == nil {
			r = diagonal(k, in[rDiagAt].entry(t, k, 1))
		}
		copy(noise.mean.data[t*k:], in[offsetAt].entry(t, k, 1).data)
		noise.cov.setBlock(t*k, t*k, r)
		h.setBlock(t*k, (j.first+t)*n, in[hAt].entry(t, k, n))
	}
	return w, noise, g, h
}

// smooth conditions on all the readings at once. A diffuse state is estimated by generalised least squares.
func (m stateSpace) smooth(in []matrix) joint {
	j, isDiffuse := joint{stateSpace: m}, in[diffuseAt].data != nil
	if m.resumes {
		j.first = 1
	}
	w, noise, g, h := j.stack(in)
	for i := 0; isDiffuse && i < m.n; i++ {
		w.cov.set(i, 0, 0)
		w.cov.set(0, i, 0)
	}
	x, y := normal{g.times(w.mean), g.times(w.cov).times(g.t())}, matrix{m.steps * m.k, 1, in[seriesAt].data}
	cross := h.times(x.cov)
	observed := seen(y)
	of := normal{h.times(x.mean).plus(noise.mean), cross.times(h.t()).plus(noise.cov)}.marginal(observed)
	pick, innovation := identity(y.rows).someRows(observed), y.someRows(observed).minus(of.mean)
	j.precision, j.weighted = pick.t().times(of.cov.inverseTimes(pick)), pick.t().times(of.cov.inverseTimes(innovation))
	j.hg, j.gain = h.times(g), j.precision.times(cross)
	j.x = normal{x.mean.plus(cross.t().times(j.weighted)), x.cov.minus(cross.t().times(j.gain))}
	j.logEvidence, j.observed = of.logDensity(y.someRows(observed)), len(observed)
	if isDiffuse {
		j.removeFirstPrior(g.block(0, 0, g.rows, 1), j.hg.block(0, 0, j.hg.rows, 1))
	}
	return j
}

// removeFirstPrior takes the limit for an entry of w, which moves x by a and y by b.
func (j *joint) removeFirstPrior(a, b matrix) {
	sb := j.precision.times(b)
	information, score := b.t().times(sb).data[0], b.t().times(j.weighted).data[0]
	left := a.minus(j.gain.t().times(b))
	j.x = normal{j.x.mean.plus(left.scaled(score / information)), j.x.cov.plus(left.gram().scaled(1 / information))}
	j.logEvidence += (score*score/information - math.Log(information)) / 2
	j.precision, j.weighted = j.precision.minus(sb.gram().scaled(1/information)), j.weighted.minus(sb.scaled(score/information))
	j.gain = j.gain.plus(sb.times(left.t()).scaled(1 / information))
}

func poseSmooth[T engine.Float](d difficulty) func(trial) problem[T] {
	return func(t trial) problem[T] {
		m, variances, results := t.anyStateSpace(d), t.IntN(3) == 0, "mean cov log_evidence observed"
		if variances {
			results = "mean variance log_evidence observed"
		}
		return problem[T]{
			arguments: m.arguments,
			via:       invoke("smooth", results).with("variances", variances).with("resume", m.resumes),
			define: func(in []matrix) []matrix {
				j, n := m.smooth(in), m.n
				all := conditioned{normal{matrix{m.steps, n, j.x.mean.data[j.first*n:]}, zeros(m.steps*n, n)}, j.logEvidence, j.observed, matrix{}}
				for t := range m.steps {
					all.cov.setBlock(t*n, 0, j.x.cov.block((j.first+t)*n, (j.first+t)*n, n, n))
				}
				if cov := all.cov; variances {
					all.cov = tabulate(m.steps, n, func(t, i int) float64 { return cov.at(t*n+i, i) })
				}
				return all.results()
			},
			spoil: func(in []matrix) { in[qAt].data[0] = -1 }, refusal: engine.NotPositiveDefinite,
		}
	}
}

// gradient returns the derivatives of the log evidence, by the places of the arguments. With α = S⁻¹(y − E y),
// a term that moves y by B has r = Bᵀα by its mean, ½(rrᵀ − BᵀS⁻¹B) by its covariance, and
// rx̂ᵀ − BᵀS⁻¹Cov(y, x) by the matrix with which it depends on a state x.
func (j joint) gradient(in []matrix) []matrix {
	n, by := j.n, make([]matrix, len(in))
	for at, m := range in {
		by[at] = zeros(m.rows, m.cols)
	}
	add := func(at, entry int, term matrix) {
		to := by[at].entry(entry, term.rows, term.cols).data
		for i := 0; len(to) > 0 && i < len(term.data); i++ {
			to[i%len(to)] += term.data[i]
		}
	}
	parts := func(b matrix, state int) (byMean, byCov, byMatrix matrix) {
		r := b.t().times(j.weighted)
		return r, r.gram().minus(b.t().times(j.precision).times(b)).symmetrised().scaled(0.5),
			r.times(j.x.mean.block(state*n, 0, n, 1).t()).minus(b.t().times(j.gain.block(0, state*n, b.rows, n)))
	}
	by[meanAt], by[covAt], _ = parts(j.hg.block(0, 0, j.hg.rows, n), 0)
	for move := range j.first + j.steps - 1 {
		byDrift, byQ, byF := parts(j.hg.block(0, (move+1)*n, j.hg.rows, n), move)
		add(driftAt, move, byDrift)
		add(qAt, move, byQ)
		add(fAt, move, byF)
	}
	for t := range j.steps {
		byOffset, byR, byH := parts(identity(j.hg.rows).block(0, t*j.k, j.hg.rows, j.k), j.first+t)
		add(offsetAt, t, byOffset)
		add(seriesAt, t, byOffset.scaled(-1))
		add(rAt, t, byR)
		add(rDiagAt, t, tabulate(j.k, 1, func(i, _ int) float64 { return byR.at(i, i) }))
		add(hAt, t, byH)
	}
	return by
}

func poseSeriesGradient[T engine.Float](d difficulty) func(trial) problem[T] {
	return func(t trial) problem[T] {
		m, noiseOnly := t.anyStateSpace(d), t.IntN(3) == 0
		m.resumes = m.resumes || d == exactSensor // or the derivative by cov may be diagonal, but only to rounding
		wanted, results := []int{}, []string{"log_evidence"}
		for at, a := range m.arguments[:diffuseAt] {
			if a.source != nil && (!noiseOnly || slices.Contains([]int{qAt, rAt, rDiagAt}, at)) {
				wanted, results = append(wanted, at), append(results, "grad_"+a.name)
			}
		}
		return problem[T]{
			arguments: m.arguments,
			via:       invoke("filter", strings.Join(results, " ")).with("gradient", true).with("noise-only", noiseOnly).with("last", t.coin()).with("resume", m.resumes),
			define: func(in []matrix) []matrix {
				j := m.smooth(in)
				by, all := j.gradient(in), []matrix{scalar(j.logEvidence)}
				for _, at := range wanted {
					all = append(all, by[at])
				}
				return all
			},
		}
	}
}

// gated is what an update gives under a gate: mean, cov, log_evidence, observed and mahalanobis.
func (x normal) gated(of normal, cross, y matrix, gate float64) []matrix {
	observed, post := seen(y), x.given(of, cross, y)
	innovation := y.minus(of.mean).someRows(observed)
	distance := innovation.t().times(of.marginal(observed).cov.inverseTimes(innovation))
	if distance.data[0] > gate {
		post = conditioned{normal: x}
	}
	return append(post.results(), distance)
}

const (
	gatedResults = "mean cov log_evidence observed mahalanobis"
	halfOpenGate = 0.4
)

func poseTrack[T engine.Float](t trial) problem[T] {
	n, k := t.n, 1+t.IntN(3)
	y, gaps := t.observations("y", k, 1)
	sensors := t.anyLinear(k, gaps, t.IntN(3) == 0)
	return problem[T]{
		arguments: append(sensors, dense("f", n, n, small).stacked("f_poly", 2+t.IntN(2), false), triangular("q", n, dominant).stacked("q_poly", 1+t.IntN(3), false),
			dense("drift", n, 1, signed).stacked("drift_poly", 1+t.IntN(2), true).onlyIf(t.coin()), y, dense("dt", 1, 1, uniform(0, 1))),
		via: invoke("track", gatedResults).with("gate", halfOpenGate),
		define: func(in []matrix) []matrix {
			polynomial := func(at, cols int) matrix {
				sum := zeros(n, cols)
				for i, x := range in[at].data {
					sum.data[i%len(sum.data)] += x * math.Pow(in[10].data[0], float64(i/len(sum.data)))
				}
				return sum
			}
			x, f := sensors.prior(in), polynomial(fAt, n)
			x = normal{f.times(x.mean).plus(polynomial(driftAt, 1)), f.times(x.cov).times(f.t()).plus(polynomial(qAt, n).mirrored()).symmetrised()}
			of, cross := sensors.predict(x, in)
			return x.gated(of, cross, in[9], halfOpenGate)
		},
		spoil: negateLast(covAt), refusal: engine.NotPositiveDefinite,
	}
}

func poseCorrect[T engine.Float](t trial) problem[T] {
	n, k := t.n, 1+t.IntN(3)
	y, gaps := t.observations("y", k, 1)
	return problem[T]{
		arguments: []argument{
			dense("mean", n, 1, signed), triangular("cov", n, dominant), dense("y_mean", k, 1, signed).withGaps(gaps),
			triangular("y_cov", k, dominant).withGaps(gaps), dense("cross", n, k, small).withGaps(gaps), y,
		},
		via: invoke("correct", gatedResults).with("gate", halfOpenGate),
		define: func(in []matrix) []matrix {
			return normal{in[0], in[1].mirrored()}.gated(normal{in[2], in[3].mirrored()}, in[4].t(), in[5], halfOpenGate)
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}
