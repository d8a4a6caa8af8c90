package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// An adversarialCase is a kind of systems Mx = y, with y last among the arguments, that are well
// conditioned and yet defeat a shortcut.
type adversarialCase[T engine.Float] struct {
	arguments []argument
	ways      []invocation
	// worsen turns a member into a hard one, which is dropped unless M stays well conditioned.
	// It must leave the arguments named in kept alone, since all members share them.
	worsen func(in []matrix)
	kept   []int
	// system returns M, and the size of the terms that form it.
	system func(in []matrix) (apply operator, terms float64)
}

// An accuracy is how well conditioned a hard system is, and how accurate its solution must be.
type accuracy struct{ condition, error float64 }

var accuracies = [...]accuracy{program.Float64: {1e4, 1e-10}, program.Float32: {1e3, 1e-3}}

func (s *suite[T]) guards(t *testing.T) {
	var sizes []int
	for _, n := range s.Sizes {
		if n <= 9 || n == 17 || n == 33 && rounds() > 1 {
			sizes = append(sizes, n)
		}
	}
	for _, kind := range []struct {
		name string
		pose func(trial, program.Element) adversarialCase[T]
	}{
		{"woodbury-covariance", hardCovariance[T]}, {"woodbury-general", hardLowRankSum[T]},
		{"woodbury-dense-z", hardDenseZ[T]}, {"block-solve", hardBlocks[T]},
	} {
		worst, tried, posed := 0.0, 0, 0
		s.sweep(t, kind.name, sizes, func(t trial) {
			errors := s.solveAdversarial(t, kind.pose(t, s.element))
			worst, tried, posed = max(worst, slices.Max(append(errors, 0))), tried+len(errors), posed+1
		})
		if posed > 1 && tried == 0 {
			t.Errorf("%s: no member was fit to judge", kind.name)
		}
		t.Logf("%s: the worst relative error in %d solutions is %.1e", kind.name, tried, worst)
	}
	s.sweep(t, "woodbury-singular", sizes, s.refusesSingularSums)
	if s.Long > 0 {
		s.sweep(t, "woodbury-long", []int{s.Long / 50, s.Long / 5, s.Long}[:min(3, 1+rounds())], s.solvesLongSums)
	}
}

// A judgedMember has what is needed to judge a solution.
type judgedMember struct {
	apply           operator
	inverse         matrix
	logDet, sign    float64
	allowed, excess float64 // relative error, and by what factor cancelling terms have raised it
}

func (s *suite[T]) prepareJudgement(h adversarialCase[T], in []matrix) (member judgedMember, wellConditioned bool) {
	n, want := in[len(in)-1].rows, accuracies[s.element]
	apply, terms := h.system(in)
	m := apply.rounded(n)
	var svd mat.SVD
	if !(m.largest() < inf) || !svd.Factorize(mat.NewDense(n, n, m.data), mat.SVDNone) || !(svd.Cond() < want.condition) {
		return member, false
	}
	// Terms that cancel within M cost digits on every path, as the documentation says.
	member = judgedMember{apply: apply, allowed: max(want.error, 16*s.element.Epsilon()*terms/svd.Values(nil)[n-1])}
	member.inverse, member.logDet, member.sign = m.solve(identity(n))
	member.excess = member.allowed / want.error
	return member, member.allowed < 0.05
}

// solveAdversarial solves a batch of hard members, and returns the errors of those in which no terms cancel.
func (s *suite[T]) solveAdversarial(t trial, h adversarialCase[T]) (errors []float64) {
	const attempts = 24
	w := problem[T]{arguments: h.arguments}.draw(t, attempts, 0)
	for _, k := range h.kept {
		w.shared[k] = true
		for _, in := range w.members {
			in[k] = w.members[0][k]
		}
	}
	var members []judgedMember
	w.members = slices.DeleteFunc(w.members, func(in []matrix) bool {
		h.worsen(in)
		roundTo[T](in...)
		member, wellConditioned := s.prepareJudgement(h, in)
		if wellConditioned {
			members = append(members, member)
		}
		return !wellConditioned
	})
	t.Log(w)
	in := w.batches(t)
	for way, via := range h.ways {
		d := open(via, h.arguments, s.engine)
		if err := d.call(t.Context(), in); err != nil {
			first := max(0, slices.IndexFunc(d.status(), func(s engine.Status) bool { return s != engine.Solved }))
			t.Fatalf("way %d: %v\n%v", way, err, w.members[first])
		}
		for i, member := range members {
			x, y := memberOf(*d.outputs[0], i), w.members[i][len(in)-1]
			relative := member.inverse.times(member.apply.residual(x.data, y.data)).norm() / x.norm()
			logDet, sign := float64(d.outputs[1].At(i)[0]), float64(d.outputs[2].At(i)[0])
			logDetError := math.Abs(logDet-member.logDet) - 8*s.element.Epsilon()*math.Abs(logDet)
			if !(relative <= member.allowed && logDetError <= member.allowed*float64(x.rows) && sign == member.sign) {
				t.Fatalf("way %d, member %d: x errs by %.1e and logdet by %.1e, where %.1e is allowed; the sign is %v for %v\n%v",
					way, i, relative, logDetError, member.allowed, sign, member.sign, w.members[i])
			}
			if member.excess == 1 {
				errors = append(errors, relative)
			}
		}
	}
	return errors
}

// powerOfTen returns 10ˣ for an x between the two.
func (t trial) powerOfTen(from, to float64) float64 { return math.Pow(10, from+(to-from)*t.Float64()) }

func digits(e program.Element) float64 { return -math.Log10(e.Epsilon()) }

// overallScale is 1 as often as not, and otherwise as extreme as leaves room for M, x and their parts.
func (t trial) overallScale(e program.Element) float64 {
	if t.coin() {
		return 1
	}
	reach := -math.Log10(e.Tiny()) - 2*digits(e)
	return t.powerOfTen(-reach, reach)
}

func (m matrix) scale(by float64) { copy(m.data, m.scaled(by).data) }

func (m matrix) scaleColumn(j int, by float64) {
	for i := range m.rows {
		m.set(i, j, by*m.at(i, j))
	}
}

// nearlyDependent makes one column a multiple of another, but for a part of the given size.
func (m matrix) nearlyDependent(r *rand.Rand, part float64) {
	if m.cols > 1 {
		columns, by := r.Perm(m.cols), []float64{1, -2, r.Float64()}[r.IntN(3)]
		for i := range m.rows {
			m.set(i, columns[0], by*m.at(i, columns[1])+part*m.at(i, columns[0]))
		}
	}
}

// tinyOrZero is mostly far below 1.
func (t trial) tinyOrZero(e program.Element) float64 {
	if t.IntN(6) == 0 {
		return 0
	}
	return t.powerOfTen(-2*digits(e), 0)
}

func hardBlocks[T engine.Float](t trial, e program.Element) adversarialCase[T] {
	p, q, symmetric := t.n, t.n+t.IntN(3)-t.IntN(t.n), t.coin()
	block := signed
	if symmetric {
		block = []source{signed, dominant}[t.IntN(2)].mirrored()
	}
	return adversarialCase[T]{
		arguments: []argument{
			dense("a", p, p, block), dense("b", p, q, signed), dense("c", q, p, signed).onlyIf(!symmetric),
			dense("d", q, q, block), dense("y", p+q, 1, signed),
		},
		ways: []invocation{blockSolve},
		worsen: func(in []matrix) {
			a := in[0]
			switch t.IntN(4) {
			case 0:
				a.scale(t.tinyOrZero(e))
			case 1:
				grades := diagonal(p, tabulate(p, 1, func(_, _ int) float64 { return either(t.IntN(p) < 2, math.Sqrt(t.tinyOrZero(e)), 1) }))
				copy(a.data, grades.times(a).times(grades).data)
			case 2:
				a.nearlyDependent(t.Rand, math.Sqrt(t.tinyOrZero(e)))
				if symmetric {
					copy(a.data, a.gram().scaled(1/float64(p)).data)
				}
			}
			by := t.overallScale(e)
			for _, m := range in[:4] {
				m.scale(by)
			}
		},
		system: func(in []matrix) (operator, float64) {
			a, b, c, d, _ := blocks(in)
			return joined(a, b, c, d).exactTimes, 0
		},
	}
}

func either(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}
