package conformance

import (
	"math"
	"math/rand/v2"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// exactSum applies Z + UWVᵀ without forming it.
func exactSum(in []matrix) operator {
	u, w, v := lowRankFactors(in)
	vT := v.t()
	return func(x []twofold) []twofold {
		y, z := u.exactTimes(w.exactTimes(vT.exactTimes(x))), in[argZDiag]
		if z.data == nil {
			x, z = in[argZ].exactTimes(x), scalar(1)
		}
		for i := range y {
			y[i] = y[i].plus(x[i].times(z.data[i%z.rows]))
		}
		return y
	}
}

func hardWoodbury[T engine.Float](t trial, e program.Element, arguments []argument, worsen func(in []matrix)) adversarialCase[T] {
	return adversarialCase[T]{
		arguments: arguments,
		ways:      []invocation{woodburyBy("lowrank"), woodburyBy("dense")},
		worsen: func(in []matrix) {
			t.worsenLoadings(e, in)
			worsen(in)
		},
		system: func(in []matrix) (operator, float64) {
			u, w, v := lowRankFactors(in)
			return exactSum(in), u.abs().times(w.abs()).times(v.abs().t()).norm()
		},
	}
}

func (t trial) hardArguments(z argument, w source, withV bool) []argument {
	n, m := t.n, 1+t.IntN(min(t.n+2, 8))
	arguments := []argument{
		argU: dense("u", n, m, signed), argW: dense("w", m, m, w), argV: dense("v", n, m, signed).onlyIf(withV), argY: dense("y", n, 1, signed),
	}
	arguments[map[string]int{"z_diag": argZDiag, "z": argZ}[z.name]] = z
	return arguments
}

// worsenLoadings scales U, lines its columns up, and moves scale between it, W and V.
func (t trial) worsenLoadings(e program.Element, in []matrix) {
	u, w, v := in[argU], in[argW], in[argV]
	if t.IntN(3) == 0 {
		u.nearlyDependent(t.Rand, t.tinyOrZero(e))
	}
	if t.IntN(3) == 0 {
		u.scaleColumn(t.IntN(u.cols), t.tinyOrZero(e))
	}
	if t.IntN(3) == 0 {
		u.scale(t.powerOfTen(-1, 2))
	}
	if t.IntN(6) == 0 && w.data != nil {
		w.nearlyDependent(t.Rand, 0)
	}
	if t.IntN(6) == 0 && v.data != nil {
		// Large terms that cancel: U·(I + s·e₁e₂ᵀ) with W = (I − s·e₁e₂ᵀ)·W, or the like for V.
		shear, back := identity(u.cols), identity(u.cols)
		by := either(u.cols > 1, t.powerOfTen(0, digits(e)/2), 1)
		shear.set(0, u.cols-1, by)
		back.set(0, u.cols-1, either(u.cols > 1, -by, 1))
		copy(u.data, u.times(shear).data)
		if w.data != nil {
			copy(w.data, back.times(w).data)
		} else {
			copy(v.data, v.times(back.t()).data)
		}
	}
	if t.coin() && (w.data != nil || v.data != nil) {
		for j := range u.cols {
			shiftScale(in, j, t.powerOfTen(-digits(e)/2, digits(e)/2))
		}
	}
}

// shiftScale scales column j of U, and W or V so that the product stays as it is.
func shiftScale(in []matrix, j int, by float64) {
	in[argU].scaleColumn(j, by)
	w, v := in[argW], in[argV]
	if w.data == nil {
		v.scaleColumn(j, 1/by)
		return
	}
	matrix{1, w.cols, w.row(j)}.scale(1 / by)
	if v.data == nil {
		w.scaleColumn(j, 1/by)
	}
}

// rescale multiplies M by a number, through W or through U and V.
func (t trial) rescale(in []matrix, by float64) {
	in[argZDiag].scale(by)
	if in[argW].data != nil && t.coin() {
		in[argW].scale(by)
		return
	}
	in[argU].scale(math.Sqrt(by))
	in[argV].scale(math.Sqrt(by))
}

// worsenDiagonal makes tiny or zero as many of the zᵢ as U can make up for.
func (t trial) worsenDiagonal(e program.Element, in []matrix, signs ...float64) {
	z := in[argZDiag]
	for range t.IntN(in[argU].cols + 1) {
		z.data[t.IntN(z.rows)] = t.tinyOrZero(e) * signs[t.IntN(len(signs))]
	}
}

func hardCovariance[T engine.Float](t trial, e program.Element) adversarialCase[T] {
	z := dense("z_diag", []int{t.n, t.n, t.n, 1}[t.IntN(4)], 1, positive)
	w := []source{nil, source(dominant).mirrored()}[t.IntN(2)]
	h := hardWoodbury[T](t, e, t.hardArguments(z, w, false), func(in []matrix) {
		t.worsenDiagonal(e, in, 1, 1, 1, 1, -1)
		t.rescale(in, t.overallScale(e))
	})
	h.ways = append(h.ways, woodburyByFactor)
	return h
}

func hardLowRankSum[T engine.Float](t trial, e program.Element) adversarialCase[T] {
	z := dense("z_diag", t.n, 1, []source{signed, positive}[t.IntN(2)])
	w := []source{nil, signed, signed.mirrored()}[t.IntN(3)]
	return hardWoodbury[T](t, e, t.hardArguments(z, w, t.IntN(3) > 0), func(in []matrix) {
		t.worsenDiagonal(e, in, 1, -1)
		t.rescale(in, t.overallScale(e))
	})
}

// hardDenseZ shares a Z that is nearly singular.
func hardDenseZ[T engine.Float](t trial, e program.Element) adversarialCase[T] {
	by, part := t.overallScale(e), math.Sqrt(t.tinyOrZero(e))
	z := dense("z", t.n, t.n, func(r *rand.Rand, n, _ int) matrix {
		m := shuffled(r, n, n)
		m.nearlyDependent(r, part)
		return m.scaled(by)
	})
	w := []source{nil, signed}[t.IntN(2)]
	h := hardWoodbury[T](t, e, t.hardArguments(z, w, t.coin()), func(in []matrix) { t.rescale(in, by) })
	h.kept = []int{argZ}
	return h
}

// refusesSingularSums has more zeros on the diagonal than U has columns, or a row of zeros.
func (s *suite[T]) refusesSingularSums(t trial) {
	t.n += 9
	z, general := dense("z_diag", t.n, 1, positive), t.coin()
	p := problem[T]{arguments: t.hardArguments(z, []source{nil, signed}[t.IntN(2)], general)}
	w := p.draw(t, 9, 0)
	for member, in := range w.members {
		rows := t.Perm(t.n)[:in[argU].cols+1]
		if w.status[member] = engine.Singular; member%2 == 0 {
			rows = rows[:1]
			clear(in[argU].row(rows[0]))
		}
		for _, i := range rows {
			in[argZDiag].data[i] = 0
		}
	}
	t.Log(w)
	d := open(woodburyBy("lowrank"), w.arguments, s.engine)
	s.verify(t, w, d, d.call(t.Context(), w.batches(t)))
}

// solvesLongSums has M ≈ diag(z) + EEᵀ, where E picks three rows whose z is healthy, tiny or zero.
// Its condition number is under 20, so that the residual measures the error.
func (s *suite[T]) solvesLongSums(t trial) {
	n, m := t.n, 3+t.IntN(3)
	for _, general := range []bool{false, true} {
		w := problem[T]{arguments: []argument{
			argZDiag: dense("z_diag", n, 1, positive), argU: dense("u", n, m, small),
			argV: dense("v", n, m, small).onlyIf(general), argY: dense("y", n, 1, positive),
		}}.draw(t, 2, 0)
		for member, in := range w.members {
			// Columns that are all but constant are parallel, and the rounding errors of their sums add up.
			u, v := in[argU], in[argV]
			copy(u.data, uniform(1, 1+t.tinyOrZero(s.element))(t.Rand, n, m).scaled(0.3/math.Sqrt(float64(n*m))).data)
			for j := range m {
				u.scaleColumn(j, 1-t.Float64()/2)
			}
			for j, i := range t.Perm(n)[:3*member] {
				in[argZDiag].data[i] = t.tinyOrZero(s.element)
				if u.set(i, j, 1.5); general {
					v.set(i, j, 1.5)
				}
			}
		}
		t.Log(w)
		d := open(woodburyBy("auto"), w.arguments, s.engine)
		require.NoError(t, d.call(t.Context(), w.batches(t)))
		for member, in := range w.members {
			x := memberOf(*d.outputs[0], member)
			residual := exactSum(in).residual(x.data, in[argY].data).largest() / x.largest()
			t.Logf("member %d has a relative residual of %.1e", member, residual)
			// The second member's guard may keep a result whose rounding errors have grown T-fold.
			require.Less(t, residual, s.tolerance(min(n, 512))+float64(member)*s.element.Tolerable()*s.element.Epsilon())
		}
	}
}
