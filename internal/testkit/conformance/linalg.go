package conformance

import (
	"math"
	"math/rand/v2"

	"github.com/schur/schur/engine"
)

// linearAlgebra lists the operations of package engine, but for those that draw.
func linearAlgebra[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"cholesky", poseCholesky[T]},
		{"solve", poseSolve[T]},
		{"solve-general", poseGeneral[T]},
		{"cholesky-solve", poseCholeskySolve[T]},
		{"cholesky-update", poseUpdate[T]},
		{"cholesky-append", poseAppend[T]},
		{"complement", poseComplement[T]},
		{"block-solve", poseBlockSolve[T]},
		{"block-inverse", poseBlockInverse[T]},
		{"woodbury-covariance", poseCovariance[T]},
		{"woodbury-general", poseLowRankSum[T]},
		{"woodbury-factor", poseWoodburyFactor[T]},
		{"push-through", posePushThrough[T]},
	}
}

// other picks the length of an axis beside the main one, which is now and then 0.
func (t trial) other(cost int) int {
	if t.IntN(24) == 0 {
		return 0
	}
	return t.size(cost * max(t.n, 8))
}

// small has a norm of about ½ at most, so that it leaves a dominant matrix well conditioned.
func small(r *rand.Rand, rows, cols int) matrix {
	return signed(r, rows, cols).scaled(0.35 / math.Sqrt(float64(max(rows, cols))))
}

func (s source) mirrored() source {
	return func(r *rand.Rand, rows, cols int) matrix { return s(r, rows, cols).mirrored() }
}

// flipped negates some of the diagonal, in half of the matrices.
func (s source) flipped() source {
	return func(r *rand.Rand, n, _ int) matrix {
		m := s(r, n, n)
		for i := range n * r.IntN(2) {
			m.set(i, i, m.at(i, i)*float64(1-2*r.IntN(2)))
		}
		return m
	}
}

func solved(m, y matrix) []matrix {
	x, logDet, sign := m.solve(y)
	return []matrix{x, scalar(logDet), scalar(sign)}
}

func factored(m matrix) []matrix {
	l, logDet := m.cholesky(), 0.0
	for i := range l.rows {
		logDet += 2 * math.Log(l.at(i, i))
	}
	return []matrix{l, scalar(logDet)}
}

// negateLast makes the last diagonal entry of the k-th argument negative.
func negateLast(k int) func([]matrix) {
	return func(in []matrix) { in[k].data[len(in[k].data)-1] = -1 }
}

func zeroLastRows(matrices ...matrix) {
	for _, m := range matrices {
		if m.rows > 0 {
			clear(m.row(m.rows - 1))
		}
	}
}

func poseCholesky[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{triangular("a", t.n, dominant)},
		via:       invoke("cholesky", "l logdet"),
		define:    func(in []matrix) []matrix { return factored(in[0]) },
		spoil:     negateLast(0), refusal: engine.NotPositiveDefinite,
	}
}

// rightSide has one column more often than not.
func (t trial) rightSide(rows int) argument {
	if t.coin() {
		return dense("y", rows, 1, signed)
	}
	return dense("rhs", rows, t.other(4), signed)
}

func poseSolve[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{triangular("a", t.n, dominant), t.rightSide(t.n)},
		via:       invoke("solve", "x logdet"),
		define:    func(in []matrix) []matrix { return solved(in[0].mirrored(), in[1])[:2] },
		spoil:     negateLast(0), refusal: engine.NotPositiveDefinite,
	}
}

func poseGeneral[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{dense("a", t.n, t.n, shuffled), t.rightSide(t.n)},
		via:       invoke("solve", "x logdet sign").with("general", true),
		define:    func(in []matrix) []matrix { return solved(in[0], in[1]) },
		spoil:     func(in []matrix) { zeroLastRows(in[0]) }, refusal: engine.Singular,
	}
}

// givenFactor may have negative entries on its diagonal, as a factor from a QR has.
func givenFactor(n int) argument { return triangular("l", n, source(dominant).flipped()) }

func poseCholeskySolve[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{givenFactor(t.n), t.rightSide(t.n)},
		via:       invoke("cholesky-solve", "x logdet"),
		define:    func(in []matrix) []matrix { return solved(in[0].zeroAbove().gram(), in[1])[:2] },
		spoil:     func(in []matrix) { zeroLastRows(in[0]) }, refusal: engine.NotPositiveDefinite,
	}
}

func poseUpdate[T engine.Float](t trial) problem[T] {
	plus, minus := t.IntN(4) > 0, t.IntN(4) > 0
	p := problem[T]{
		arguments: []argument{
			givenFactor(t.n), dense("plus", t.n, t.other(16), small).onlyIf(plus), dense("minus", t.n, t.other(16), small).onlyIf(minus),
		},
		via: invoke("cholesky-update", "l logdet"),
		define: func(in []matrix) []matrix {
			a := in[0].zeroAbove().gram()
			if plus {
				a = a.plus(in[1].gram())
			}
			if minus {
				a = a.minus(in[2].gram())
			}
			return factored(a)
		},
	}
	if minus {
		p.spoil, p.refusal = func(in []matrix) { in[2].data[len(in[2].data)-1] = 3 }, engine.NotPositiveDefinite
	}
	return p
}

func poseAppend[T engine.Float](t trial) problem[T] {
	n, q := t.n, t.other(4)
	if t.IntN(4) == 0 {
		n, q = q, n
	}
	return problem[T]{
		arguments: []argument{givenFactor(n), dense("b", n, q, small), triangular("d", q, dominant)},
		via:       invoke("cholesky-append", "l logdet"),
		define:    func(in []matrix) []matrix { return factored(joined(in[0].zeroAbove().gram(), in[1], in[1].t(), in[2])) },
		spoil:     negateLast(2), refusal: engine.NotPositiveDefinite,
	}
}

// partition returns the arguments a, b, c and d: symmetric and definite for some members, or general.
func (t trial) partition() []argument {
	p, q := t.n, t.other(4)
	if t.coin() {
		p, q = q, p
	}
	if t.coin() {
		return []argument{dense("a", p, p, shuffled), dense("b", p, q, small), dense("c", q, p, small), dense("d", q, q, shuffled)}
	}
	block := source(dominant).flipped()
	return []argument{triangular("a", p, block), dense("b", p, q, small), {}, triangular("d", q, block)}
}

// blocks returns the four blocks in full, and what makes a result exactly symmetric if they are.
func blocks(in []matrix) (a, b, c, d matrix, finish func(matrix) matrix) {
	if in[2].data == nil {
		return in[0].mirrored(), in[1], in[1].t(), in[3].mirrored(), matrix.mirrored
	}
	return in[0], in[1], in[2], in[3], func(m matrix) matrix { return m }
}

func poseComplement[T engine.Float](t trial) problem[T] {
	ofD := t.coin()
	return problem[T]{
		arguments: t.partition(),
		via:       invoke("complement", "s").with("of", map[bool]string{false: "a", true: "d"}[ofD]),
		define: func(in []matrix) []matrix {
			a, b, c, d, finish := blocks(in)
			if ofD {
				a, b, c, d = d, c, b, a
			}
			return []matrix{finish(d.minus(c.times(a.inverseTimes(b))))}
		},
		spoil: func(in []matrix) { zeroLastRows(in[0], in[3]) }, refusal: engine.Singular,
	}
}

func zeroLastRowOfA(in []matrix) { zeroLastRows(in[0], in[1]) }

var blockSolve = invoke("block-solve", "x logdet sign")

func poseBlockSolve[T engine.Float](t trial) problem[T] {
	m := t.partition()
	return problem[T]{
		arguments: append(m, t.rightSide(m[0].rows+m[3].rows)),
		via:       blockSolve,
		define: func(in []matrix) []matrix {
			a, b, c, d, _ := blocks(in)
			return solved(joined(a, b, c, d), in[4])
		},
		spoil: zeroLastRowOfA, refusal: engine.Singular,
	}
}

func poseBlockInverse[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: t.partition(),
		via:       invoke("block-inverse", "inverse logdet sign"),
		define: func(in []matrix) []matrix {
			a, b, c, d, finish := blocks(in)
			results := solved(joined(a, b, c, d), identity(a.rows+d.rows))
			results[0] = finish(results[0])
			return results
		},
		spoil: zeroLastRowOfA, refusal: engine.Singular,
	}
}

// The arguments of a Woodbury solve, in order.
const (
	argZDiag = iota
	argZ
	argU
	argW
	argV
	argY
)

// lowRankFactors returns U, W and V with the defaults filled in.
func lowRankFactors(in []matrix) (u, w, v matrix) {
	u, w, v = in[argU], in[argW], in[argV]
	if w.data == nil {
		w = identity(u.cols)
	}
	if v.data == nil {
		v = u
	}
	return u, w, v
}

// lowRankSum returns Z + UWVᵀ.
func lowRankSum(in []matrix) matrix {
	z := in[argZ]
	u, w, v := lowRankFactors(in)
	if z.data == nil {
		z = diagonal(u.rows, in[argZDiag])
	}
	return z.plus(u.times(w).times(v.t()))
}

func woodburyBy(path string) invocation {
	return invoke("woodbury", "x logdet sign").with("path", path)
}

func (t trial) woodbury(diagonal, z, w source, withV bool) []argument {
	n, m := t.n, t.other(8)
	return []argument{
		argZDiag: dense("z_diag", []int{n, n, 1}[t.IntN(3)], 1, diagonal),
		argZ:     dense("z", n, n, z),
		argU:     dense("u", n, m, small),
		argW:     dense("w", m, m, w).onlyIf(t.coin()),
		argV:     dense("v", n, m, small).onlyIf(withV),
		argY:     t.rightSide(n),
	}
}

func poseWoodbury[T engine.Float](t trial, arguments []argument) problem[T] {
	return problem[T]{
		arguments: arguments,
		via:       woodburyBy([]string{"auto", "dense", "lowrank", "lowrank"}[t.IntN(4)]),
		define:    func(in []matrix) []matrix { return solved(lowRankSum(in), in[argY]) },
		spoil:     func(in []matrix) { zeroLastRows(in[argZDiag], in[argZ], in[argU]) }, refusal: engine.Singular,
	}
}

func poseCovariance[T engine.Float](t trial) problem[T] {
	return poseWoodbury[T](t, t.woodbury(uniform(1, 2), nil, source(dominant).mirrored(), false))
}

func poseLowRankSum[T engine.Float](t trial) problem[T] {
	if t.IntN(3) == 0 {
		z := []source{shuffled, source(dominant).flipped().mirrored()}[t.IntN(2)]
		return poseWoodbury[T](t, t.woodbury(nil, z, small, t.coin()))
	}
	return poseWoodbury[T](t, t.woodbury(oneOf(1, -1.25, 1.5, -2), nil, small, t.coin()))
}

// poseWoodburyFactor has members of which a factor is kept beside others that need the careful method.
func poseWoodburyFactor[T engine.Float](t trial) problem[T] {
	p := poseWoodbury[T](t, t.woodbury(uniform(1, 2).spoilt(-2), nil, source(dominant).flipped().mirrored(), false))
	p.via = woodburyByFactor
	return p
}

var woodburyByFactor = invoke("woodbury-factor woodbury-solve", "x logdet sign")

func posePushThrough[T engine.Float](t trial) problem[T] {
	n, m := t.n, t.other(4)
	if t.coin() {
		n, m = m, n
	}
	return problem[T]{
		arguments: []argument{dense("u", n, m, small), dense("v", n, m, small)},
		via:       invoke("push-through", "x"),
		define: func(in []matrix) []matrix {
			return []matrix{identity(n).plus(in[0].times(in[1].t())).inverseTimes(in[0])}
		},
		spoil: func(in []matrix) {
			clear(in[0].data)
			in[0].data[0], in[1].data[0] = 2, -0.5
		},
		refusal: engine.Singular,
	}
}
