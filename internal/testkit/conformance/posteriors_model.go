package conformance

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

func modelOperations[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"gp-model", poseModel[T](false)},
		{"gp-neighbours", poseModel[T](true)},
		{"gp-neighbours-gradient", poseModelGradient[T](true)},
		{"gp-model-gradient", poseModelGradient[T](false)},
		{"gp-model-leave-one-out", poseModelLeaveOneOut[T](false)},
		{"gp-neighbours-leave-one-out", poseModelLeaveOneOut[T](true)},
		{"gp-model-fitted", poseModelFitted[T]},
		{"gp-prior-neighbours", posePriorWithNeighbours[T]},
	}
}

// models checks gp.Model. Its definitions take n⁴ operations, and its neighbourhoods are batches
// already, so a few small members will do. A brief suite takes every other operation in each precision.
func (s *suite[T]) models(t *testing.T) {
	few, sizes, step := *s, []int{0, 2, 6, 11}, 1
	few.Counts = []int{1, 3, 9, 17}
	if s.isBrief() {
		few.Counts, sizes, step = []int{1, 3}, []int{6}, 2
	}
	all := modelOperations[T]()
	for i := int(s.element) % step; i < len(all); i += step {
		few.sweep(t, all[i].name, sizes, func(t trial) { few.matchesDefinition(t, all[i].pose(t)) })
	}
	if step == 1 { // the host stages these results, and must keep the engine's promises
		for name, promise := range map[string]func(trial, problem[T]){",empty": few.takesEmptyBatch, ",reused": few.reusesResults, ",concurrent": few.servesConcurrentCalls} {
			few.sweep(t, "gp-neighbours"+name, []int{6}, func(t trial) { promise(t, poseModel[T](true)(t)) })
		}
	}
}

// A model has the arguments x, y, noise, lengthscale, variance, prior_mean, period and x_test.
type model struct {
	arguments         []argument
	terms             []gp.Term
	basis, neighbours int
}

// anyModel has neighbours if it is local, and at times more of them than readings.
func (t trial) anyModel(local, gappy bool) model {
	n, d := t.n, 1+t.IntN(2)
	m, factors, periods, length := model{}, 0, 0, float64(n)
	for range 1 + t.IntN(2) {
		term := gp.Term{gp.Kernel(t.IntN(4)), gp.Kernel(t.IntN(5)), gp.Periodic}[:1+t.IntN(3)]
		t.Shuffle(len(term), func(i, j int) { term[i], term[j] = term[j], term[i] })
		m.terms, factors = append(m.terms, term), factors+len(term)
		periods += len(term) - len(slices.DeleteFunc(slices.Clone(term), func(k gp.Kernel) bool { return k == gp.Periodic }))
	}
	if local {
		m.neighbours = 1 + t.IntN(min(n, 5)+1)
	}
	const determining = 4 // readings that are never gaps, for the trend's sake
	if n >= determining {
		m.basis = t.IntN(3)
	}
	y, gaps := t.observations("y", n, 1)
	withGaps := y.source
	y.source = func(r *rand.Rand, rows, cols int) matrix {
		readings := withGaps(r, rows, cols)
		for i := range rows {
			if !gappy || m.basis > 0 && i < determining {
				readings.data[i] = 2*r.Float64() - 1
			}
		}
		return readings
	}
	// The basis functions are near 1 and ±1.
	points := func(r *rand.Rand, rows, cols int) matrix {
		x := alongLine(length)(r, rows, cols)
		for i := range rows {
			for j := range m.basis {
				x.row(i)[d+j] += float64(1 - 2*(i*j%2))
			}
		}
		return x
	}
	m.arguments = []argument{
		dense("x", n, d+m.basis, points).withGaps(gaps), y, dense("noise", []int{1, n}[t.IntN(2)], 1, positive).withGaps(gaps),
		dense("lengthscale", factors, []int{1, d}[t.IntN(2)], uniform(0.8, 1.3)), dense("variance", len(m.terms), 1, positive),
		dense("prior_mean", 1, 1, signed).onlyIf(t.coin()), dense("period", periods, 1, uniform(4+length/4, 5+length/2)).onlyIf(periods > 0),
		dense("x_test", t.IntN(4), d+m.basis, points),
	}
	return m
}

func (m model) invoke(chain, results string) invocation {
	names, terms := [...]string{"rbf", "matern12", "matern32", "matern52", "periodic"}, make([]string, len(m.terms))
	for t, term := range m.terms {
		for _, kernel := range term {
			terms[t] = strings.TrimPrefix(terms[t]+"*"+names[kernel], "*")
		}
	}
	v := invoke(chain, results).with("kernel", strings.Join(terms, " + "))
	if m.basis > 0 {
		v = v.with("basis", m.basis)
	}
	if m.neighbours > 0 {
		v = v.with("neighbours", m.neighbours)
	}
	return v
}

// A pairing is one term at two points: its value, its squared distance, and its derivatives in the logarithms.
type pairing struct {
	value, distance         float64
	byLengthscale, byPeriod matrix
}

func (m model) pair(in []matrix, a, b []float64) (terms []pairing) {
	row, periodic := 0, 0
	for t, term := range m.terms {
		p := pairing{value: in[4].data[t], byLengthscale: zeros(in[3].rows, in[3].cols), byPeriod: zeros(in[6].rows, 1)}
		for _, kernel := range term {
			parts, squared := make([]float64, len(a)-m.basis), 0.0
			for k := range parts {
				lengthscale := in[3].at(row, k%in[3].cols)
				if parts[k] = (a[k] - b[k]) / lengthscale; kernel == gp.Periodic {
					angle := math.Pi * (a[k] - b[k]) / in[6].data[periodic]
					parts[k] = 2 * math.Sin(angle) / lengthscale
					p.byPeriod.data[periodic] += parts[k] * 2 * math.Cos(angle) * angle / lengthscale
				}
				squared += parts[k] * parts[k]
			}
			if kernel == gp.Periodic {
				kernel, periodic = gp.RBF, periodic+1
			}
			shape := regression{kernel: kernel}
			value := shape.profile(math.Sqrt(squared))
			for k, part := range parts {
				p.byLengthscale.row(row)[k%in[3].cols] += shape.steepness(math.Sqrt(squared)) / max(value, 1e-300) * part * part
			}
			p.value, p.distance, row = p.value*value, p.distance+squared, row+1
		}
		p.byLengthscale, p.byPeriod = p.byLengthscale.scaled(p.value), p.byPeriod.scaled(p.value)
		terms = append(terms, p)
	}
	return terms
}

func (m model) covariance(in []matrix, a, b matrix) matrix {
	return tabulate(a.rows, b.rows, func(i, j int) (sum float64) {
		for _, term := range m.pair(in, a.row(i), b.row(j)) {
			sum += term.value
		}
		return sum
	})
}

// nearest lets the terms pick in turn from some rows of x. Without neighbours it returns them all.
func (m model) nearest(in []matrix, point []float64, rows []int) (picked []int) {
	if m.neighbours == 0 {
		return slices.Clone(rows)
	}
	ranked, pairs := make([][]int, len(m.terms)), map[int][]pairing{}
	for _, row := range rows {
		pairs[row] = m.pair(in, point, in[0].row(row))
	}
	for t := range ranked {
		ranked[t] = slices.SortedStableFunc(slices.Values(rows), func(a, b int) int { return cmp.Compare(pairs[a][t].distance, pairs[b][t].distance) })
	}
	for i := range len(rows) * len(ranked) {
		if row := ranked[i%len(ranked)][i/len(ranked)]; len(picked) < m.neighbours && !slices.Contains(picked, row) {
			picked = append(picked, row)
		}
	}
	return picked
}

// A definedModel is one member, in terms of the precision of its readings. Under Vecchia's approximation, that and
// the log-determinant are sums over blocks: each reading with its neighbours, less the neighbours alone.
type definedModel struct {
	model
	in          []matrix
	observed    []int
	k, h        matrix // with the noise; and the basis. Like the residuals, they have zeros at the gaps
	blocks      []signedBlock
	beta, cov   matrix // the posterior of the coefficients
	residuals   matrix
	logEvidence float64
}

type signedBlock struct {
	sign float64
	rows []int
}

func (m model) basisOf(x matrix) matrix { return x.part(upTo(x.rows), upTo(x.cols)[x.cols-m.basis:]) }

func (m model) defined(in []matrix) definedModel {
	n := in[0].rows
	d := definedModel{model: m, in: in, observed: seen(in[1])}
	x, keep := in[0].someRows(d.observed), identity(n).someRows(d.observed)
	d.k = keep.t().times(m.covariance(in, x, x).plus(diagonal(n, in[2]).part(d.observed, d.observed))).times(keep)
	d.h, d.blocks = keep.t().times(m.basisOf(x)), []signedBlock{{1, d.observed}}
	y := keep.t().times(tabulate(x.rows, 1, func(i, _ int) float64 { return in[1].data[d.observed[i]] - d.mean() }))
	if m.neighbours > 0 {
		d.blocks = nil
		for i, row := range d.observed {
			given := m.nearest(in, in[0].row(row), d.observed[:i])
			d.blocks = append(d.blocks, signedBlock{-1, given}, signedBlock{1, append(slices.Clone(given), row)})
		}
	}
	precision, logDet := zeros(n, n), 0.0
	for _, b := range d.blocks {
		inverse, blockLogDet, _ := d.k.part(b.rows, b.rows).solve(identity(len(b.rows)))
		b.addTo(precision, inverse)
		logDet += b.sign * blockLogDet
	}
	cov, trendLogDet, _ := d.h.t().times(precision).times(d.h).solve(identity(m.basis))
	d.cov, d.beta = cov.symmetrised(), cov.times(d.h.t().times(precision).times(y))
	d.residuals = y.minus(d.h.times(d.beta))
	d.logEvidence = -(d.residuals.t().times(precision).times(d.residuals).data[0] + logDet + trendLogDet + float64(x.rows-m.basis)*math.Log(2*math.Pi)) / 2
	return d
}

func (b signedBlock) addTo(whole, block matrix) {
	for i, row := range b.rows {
		for j, col := range b.rows {
			whole.row(row)[col] += b.sign * block.at(i, j)
		}
	}
}

// mean is zero if the argument is absent.
func (d definedModel) mean() float64 { return floats.Sum(d.in[5].data) }

// kriged is universal kriging from some rows. It also returns the part of the covariance that is the trend's.
func (d definedModel) kriged(test matrix, rows []int) (post normal, ofTrend matrix) {
	cross := d.covariance(d.in, d.in[0].someRows(rows), test)
	weights := d.k.part(rows, rows).inverseTimes(cross).t()
	u := d.basisOf(test).minus(weights.times(d.h.someRows(rows)))
	mean := d.basisOf(test).times(d.beta).plus(weights.times(d.residuals.someRows(rows)))
	ofTrend = u.times(d.cov).times(u.t())
	return normal{
		tabulate(test.rows, 1, func(i, _ int) float64 { return d.mean() + mean.data[i] }),
		d.covariance(d.in, test, test).minus(weights.times(cross)).plus(ofTrend).symmetrised(),
	}, ofTrend
}

// define returns the means, the variances, the evidence, the count, and what there is of the coefficients and their covariance.
func (m model) define(in []matrix) []matrix {
	d, test := m.defined(in), in[7]
	means, variances := zeros(test.rows, 1), zeros(test.rows, 1)
	for i := range test.rows {
		post, _ := d.kriged(test.someRows([]int{i}), m.nearest(in, test.row(i), d.observed))
		means.data[i], variances.data[i] = post.mean.data[0], post.cov.data[0]
	}
	return []matrix{means, variances, scalar(d.logEvidence), scalar(float64(len(d.observed))), d.beta, d.cov}[:4+2*min(m.basis, 1)]
}

func poseModel[T engine.Float](local bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		m := t.anyModel(local, true)
		return problem[T]{
			arguments: m.arguments,
			via:       m.invoke("gp-model", "mean variance log_evidence observed"+strings.Repeat(" coefficients coefficient_cov", min(m.basis, 1))),
			define:    m.define,
			spoil:     negateLast(4), refusal: engine.NotPositiveDefinite,
		}
	}
}

// poseModelFitted fits, adds the same data once more, and predicts jointly: that halves the noise.
func poseModelFitted[T engine.Float](t trial) problem[T] {
	m := t.anyModel(false, true)
	return problem[T]{
		arguments: m.arguments,
		via:       m.invoke("gp-model-fit process-add process-predict", "mean cov").with("full-cov", true),
		define: func(in []matrix) []matrix {
			in = slices.Clone(in)
			in[2] = in[2].scaled(0.5)
			post, _ := m.defined(in).kriged(in[7], seen(in[1]))
			return []matrix{post.mean, post.cov}
		},
		spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}

// poseModelLeaveOneOut is defined by a regression without each reading. With neighbours, the reading is kriged from its
// nearest others, and is then taken out of the trend by the Sherman–Morrison formula.
func poseModelLeaveOneOut[T engine.Float](local bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		m := t.anyModel(local, false)
		return problem[T]{
			arguments: m.arguments,
			via:       m.invoke("gp-model", "loo_mean loo_variance").with("loo", true),
			define: func(in []matrix) []matrix {
				means, variances, whole := zeros(t.n, 1), zeros(t.n, 1), m.defined(in)
				for i, y := range in[1].data {
					point, others, noise := in[0].someRows([]int{i}), slices.Delete(upTo(t.n), i, i+1), in[2].data[i%in[2].rows]
					if local {
						post, ofTrend := whole.kriged(point, m.nearest(in, point.data, others))
						variance := post.cov.data[0] - ofTrend.data[0] + noise
						inflation := variance / (variance - ofTrend.data[0])
						means.data[i], variances.data[i] = y-(y-post.mean.data[0])*inflation, variance*inflation
						continue
					}
					without := slices.Clone(in)
					without[1] = in[1].scaled(1)
					without[1].data[i] = nan
					post, _ := m.defined(without).kriged(point, others)
					means.data[i], variances.data[i] = post.mean.data[0], post.cov.data[0]+noise
				}
				return []matrix{means, variances}
			},
			spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
		}
	}
}

// slopes returns the evidence, and ½ tr(G·∂K) for each hyperparameter. Each block adds K⁻¹MK⁻¹ − K⁻¹ to G, where M is the expected
// product of the residuals, given the uncertainty of the coefficients.
func (m model) slopes(in []matrix) []matrix {
	d, n := m.defined(in), in[0].rows
	g, expected := zeros(n, n), d.residuals.times(d.residuals.t()).plus(d.h.times(d.cov).times(d.h.t()))
	for _, b := range d.blocks {
		inverse := d.k.part(b.rows, b.rows).inverseTimes(identity(len(b.rows)))
		b.addTo(g, inverse.times(expected.part(b.rows, b.rows)).times(inverse).minus(inverse))
	}
	byLengthscale, byVariance, byPeriod, byNoise, byAdded := zeros(in[3].rows, in[3].cols), zeros(len(m.terms), 1), zeros(in[6].rows, 1), 0.0, 0.0
	for _, i := range d.observed {
		byNoise, byAdded = byNoise+g.at(i, i)*in[2].data[i%in[2].rows]/2, byAdded+g.at(i, i)/2
		for _, j := range d.observed {
			for t, term := range m.pair(in, in[0].row(i), in[0].row(j)) {
				weight := g.at(i, j) / 2
				byVariance.data[t] += weight * term.value
				byLengthscale, byPeriod = byLengthscale.plus(term.byLengthscale.scaled(weight)), byPeriod.plus(term.byPeriod.scaled(weight))
			}
		}
	}
	return []matrix{scalar(d.logEvidence), byLengthscale, byVariance, scalar(byNoise), scalar(byAdded), byPeriod}[:5+min(in[6].rows, 1)]
}

func poseModelGradient[T engine.Float](local bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		m := t.anyModel(local, true)
		return problem[T]{
			arguments: m.arguments[:7],
			via:       m.invoke("gp-model-gradient", "log_evidence grad_log_lengthscale grad_log_variance grad_log_noise grad_added_noise"+strings.Repeat(" grad_log_period", min(m.arguments[6].rows, 1))),
			define:    m.slopes,
			spoil:     negateLast(4), refusal: engine.NotPositiveDefinite,
		}
	}
}

// posePriorWithNeighbours is gp or gp-gradient with neighbours, defined as a model of one factor.
func posePriorWithNeighbours[T engine.Float](t trial) problem[T] {
	r := t.anyRegression(false)
	m := model{terms: []gp.Term{{r.kernel}}, neighbours: 1 + t.IntN(4)}
	asModel := func(in []matrix) []matrix { return slices.Concat(in[:3], []matrix{in[3].t()}, in[4:]) }
	p := problem[T]{
		arguments: r.arguments, via: m.invoke("gp", "mean variance log_evidence observed"),
		define: func(in []matrix) []matrix { return m.define(asModel(in)) },
		spoil:  negateLast(4), refusal: engine.NotPositiveDefinite,
	}
	p.arguments[7].rows = min(p.arguments[7].rows, 5)
	if t.coin() {
		p.arguments, p.via = r.arguments[:7], m.invoke("gp-gradient", "log_evidence grad_log_lengthscale grad_log_variance grad_log_noise")
		p.define = func(in []matrix) []matrix {
			slopes := m.slopes(asModel(in))
			return []matrix{slopes[0], slopes[1].t(), slopes[2], slopes[3]}
		}
	}
	return p
}
