package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

func scores[T engine.Float]() []operation[T] {
	return []operation[T]{{"score", poseScore[T]}, {"predict-marginals", posePredictMarginals[T]}}
}

// raggedRegressions are posed for one number of members.
func raggedRegressions[T engine.Float]() []operation[T] {
	return []operation[T]{{"regress", poseRagged[T](false)}, {"regress-exact-reading", poseRagged[T](true)}}
}

// unevenMembers checks the operations whose members are selected or ragged, or meet all of another batch.
func (s *suite[T]) unevenMembers(t *testing.T) {
	thinned := *s
	thinned.Sizes = slices.DeleteFunc(slices.Clone(s.Sizes), func(n int) bool { return n > 33 })
	thinned.Stride = 2 * s.Stride
	few, brief := thinned.sizesFor(1), s.isBrief()
	if brief {
		few = s.Sizes[:1]
		for _, op := range scores[T]() {
			s.sweep(t, op.name, few, func(t trial) { s.matchesDefinition(t, op.pose(t)) })
		}
	} else {
		thinned.operations(t, scores[T]())
	}
	for _, op := range raggedRegressions[T]() {
		s.sweep(t, op.name, few, func(t trial) { s.matchesRagged(t, op.pose(t)) })
	}
	s.sweep(t, "selected", few, func(t trial) { s.takesSelections(t, posePredictMarginals[T](t)) })
}

// fixed returns an argument that is always shared and always m, and that no test spoils.
func fixed(name string, m matrix) argument {
	from := func(*rand.Rand, int, int) matrix { return matrix{m.rows, m.cols, slices.Clone(m.data)} }
	return argument{name: name, rows: m.rows, cols: m.cols, source: from, gappy: true, common: true}
}

func indexColumn(indices []int) matrix {
	return tabulate(len(indices), 1, func(i, _ int) float64 { return float64(indices[i]) })
}

func span(from, to int) []int { return upTo(to)[from:] }

// poseRagged gives members up to 13 readings, in four buckets. With exact, some have one without noise, which needs the careful method.
func poseRagged[T engine.Float](exact bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		const tableRows = 11
		d, count, longest := t.n, 1+t.count(16*t.n), 13
		if len(t.config.Sizes) <= len(Brief().Sizes) {
			longest = 6
		}
		offsets, columns := []int{0}, []int{}
		for range count {
			for range t.IntN(longest + 1) {
				columns = append(columns, t.IntN(tableRows))
			}
			offsets = append(offsets, len(columns))
		}
		z := len(columns)
		values, noise := signed(t.Rand, z, 1).plus(oneOf(0, 0, 0, nan)(t.Rand, z, 1)), positive(t.Rand, z, 1)
		for member := range count {
			if exact && offsets[member] < offsets[member+1] && t.coin() {
				noise.data[offsets[member]] = 0
			}
		}
		if !exact && t.coin() {
			noise = scalar(1.5)
		}
		table := positive(t.Rand, tableRows, d).scaled(0.6 / math.Sqrt(float64(d)))
		for i := range table.data {
			table.data[i] *= float64(1 - 2*t.IntN(2))
		}
		via := invoke("regress", "mean log_evidence observed") // for which short members are solved in function space
		fullCov := t.coin()
		if fullCov {
			via = invoke("regress", "mean cov log_evidence observed").with("full-cov", true)
		}
		return problem[T]{
			arguments: []argument{
				fixed("features", table), fixed("values", values), fixed("noise", noise),
				triangular("precision", d, dominant), dense("mean", d, 1, signed).onlyIf(t.coin()),
				fixed("offsets", indexColumn(offsets)), fixed("columns", indexColumn(columns)), dense("member", 1, 1, signed),
			},
			via: via,
			define: func(in []matrix) []matrix {
				member := int(in[7].data[0])
				own := span(offsets[member], offsets[member+1])
				h, variances := in[0].someRows(columns[offsets[member]:offsets[member+1]]), in[2]
				if variances.rows == z {
					variances = variances.someRows(own)
				}
				prior := normal{in[4].orZeros(d), in[3].mirrored().inverseTimes(identity(d)).symmetrised()}
				cross := h.times(prior.cov)
				readings := normal{h.times(prior.mean), cross.times(h.t()).plus(diagonal(len(own), variances))}
				results := prior.given(readings, cross, in[1].someRows(own)).results()
				if !fullCov {
					return slices.Delete(results, 1, 2)
				}
				return results
			},
		}
	}
}

// matchesRagged is matchesDefinition for a problem whose offsets count its members, and whose last argument numbers them.
func (s *suite[T]) matchesRagged(t trial, p problem[T]) {
	count := p.arguments[slices.IndexFunc(p.arguments, func(a argument) bool { return a.name == "offsets" })].rows - 1
	index := len(p.arguments) - 1
	w := p.draw(t, count, 0.5)
	for w.shared[index] {
		w = p.draw(t, count, 0.5)
	}
	for member, in := range w.members {
		in[index] = scalar(float64(member))
	}
	t.Log(w)
	in, d := w.batches(t), p.destination(s.engine)
	if t.coin() {
		s.uploadSome(t, in)
	}
	s.verify(t, w, d, d.call(t.Context(), in))
	require.NoError(t, d.close())
}

func poseScore[T engine.Float](t trial) problem[T] {
	n, count := t.n, 1+t.IntN(5)
	covs := matrix{rows: count * n, cols: n}
	for range count {
		covs.data = append(covs.data, source(dominant).lower()(t.Rand, n, n).data...)
	}
	stack, weights := fixed("cov", covs), positive(t.Rand, count, 1)
	if stack.stack = count; count > 1 {
		weights.data[0] = 0
	}
	y, _ := t.observations("y", n, 1)
	via := []invocation{
		invoke("score", "logpdf observed"), invoke("score", "logpdf observed log_sum_exp responsibility").with("responsibilities", true),
		invoke("score", "observed log_sum_exp").with("sum-only", true),
	}
	way := t.IntN(len(via))
	return problem[T]{
		arguments: []argument{fixed("mean", signed(t.Rand, count, n)), stack, fixed("weights", weights).onlyIf(way > 0), y},
		via:       via[way],
		define: func(in []matrix) []matrix {
			observed, total := seen(in[3]), 0.0
			each := tabulate(count, 1, func(k, _ int) float64 {
				component := normal{in[0].someRows([]int{k}).t(), in[1].someRows(span(k*n, (k+1)*n)).mirrored()}
				return component.marginal(observed).logDensity(in[3].someRows(observed))
			})
			for k, weight := range in[2].data {
				total += weight * math.Exp(each.data[k])
			}
			shares := tabulate(len(in[2].data), 1, func(k, _ int) float64 { return in[2].data[k] * math.Exp(each.data[k]) / total })
			all := []matrix{each, scalar(float64(len(observed))), scalar(math.Log(total)), shares}
			return [][]matrix{all[:2], all, all[1:3]}[way]
		},
	}
}

func posePredictMarginals[T engine.Float](t trial) problem[T] {
	n, k, correlated := t.n, t.other(1), t.coin()
	return problem[T]{
		arguments: []argument{
			dense("mean", n, 1, signed), triangular("cov", n, dominant), dense("h", k, n, small), triangular("r", k, dominant).onlyIf(correlated),
			dense("r_diag", []int{1, k}[t.IntN(2)], 1, positive).onlyIf(!correlated), dense("offset", k, 1, signed).onlyIf(t.coin()),
		},
		via: invoke("predict-marginals", "mean variance"),
		define: func(in []matrix) []matrix {
			noise := in[3]
			if !correlated {
				noise = diagonal(k, in[4])
			}
			cov := in[2].times(in[1].mirrored()).times(in[2].t()).plus(noise.mirrored())
			return []matrix{in[2].times(in[0]).plus(in[5].orZeros(k)), tabulate(k, 1, func(i, _ int) float64 { return cov.at(i, i) })}
		},
	}
}

// takesSelections reads and writes selections of larger batches, of which some are resident, and requires that no other member changes.
func (s *suite[T]) takesSelections(t trial, p problem[T]) {
	const untouched = 7
	w, d := p.draw(t, max(3, t.count(4*p.entries())), 0), p.destination(s.engine)
	w.spoilSome(t)
	count, in := len(w.members), w.batches(t)
	embed := func(rows, cols int, members engine.Batch[T]) engine.Batch[T] {
		places := t.Perm(2 * count)
		larger := []engine.Batch[T]{engine.Matrices(slices.Repeat([]T{untouched}, 2*count*rows*cols), 2*count, rows, cols)}
		for member := range count {
			copy(larger[0].At(places[member]), members.At(member))
		}
		s.uploadSome(t, larger)
		t.Cleanup(func() {
			others, err := s.engine.Download(larger[0].Select(places[count:]))
			require.NoError(t, err)
			require.Equal(t, slices.Repeat([]T{untouched}, count*rows*cols), others.Data())
		})
		return larger[0].Select(places[:count])
	}
	for k, a := range p.arguments {
		if k == 0 {
			s.uploadSome(t, in[:1]) // so that the job's memory is mixed
		} else if a.source != nil {
			in[k] = embed(a.rows, a.cols, in[k])
		}
	}
	selections := make([]engine.Batch[T], len(d.outputs))
	for k := range selections {
		rows, cols := d.declared(k)
		selections[k] = embed(rows, cols, engine.Batch[T]{})
		*d.outputs[k] = selections[k]
	}
	err := d.call(t.Context(), in)
	for k, selected := range selections { // the results must be in the larger batches, whatever the destination now holds
		*d.outputs[k] = selected
	}
	s.verify(t, w, d, err)
	require.NoError(t, d.close())
}
