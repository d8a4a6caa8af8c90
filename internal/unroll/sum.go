package unroll

import (
	"github.com/schur/schur/internal/program"
)

const (
	// interleaved is how many sums advance together. Each term waits for the one before it, so
	// this many keep a processor busy, and they still fit in its registers.
	interleaved = 8
	// longestSum is the most terms that go into one accumulator, for the sake of float32.
	longestSum = 256
)

// A sum is an entry of a result while its terms are being added.
type sum struct {
	i, j  int
	value Value
}

// accumulate adds terms 0, …, depth − 1 to each sum, and hands it to done.
func (u *unroller) accumulate(sums []sum, depth int, plus func(s sum, k int) Value, done func(sum)) {
	blocks := (len(sums) + interleaved - 1) / interleaved
	for b := range blocks {
		block := sums[b*len(sums)/blocks : (b+1)*len(sums)/blocks]
		// A few long sums are split into parts, which take the terms in turn.
		ways := max(1, min(interleaved/len(block), depth/interleaved), (depth+longestSum-1)/longestSum)
		parts := append([]sum(nil), block...)
		for range ways - 1 {
			for _, s := range block {
				parts = append(parts, sum{s.i, s.j, u.constant(minusZero)})
			}
		}
		for k := range depth {
			part := parts[k%ways*len(block):][:len(block)]
			for n := range part {
				part[n].value = plus(part[n], k)
			}
		}
		for n, s := range parts[:len(block)] {
			for way := 1; way < ways; way++ {
				s.value = u.apply(Add, s.value, parts[way*len(block)+n].value)
			}
			done(s)
		}
	}
}

// sumInto sets each entry in a part of out to a sum of depth terms, or with keep adds that to it.
func (u *unroller) sumInto(out *matrix, part program.Part, keep bool, depth int, plus func(s sum, k int) Value) {
	sums := make([]sum, 0, out.Size())
	for i := range out.Rows {
		for j := range width(part, i, out.Cols) {
			s := sum{i, j, u.constant(minusZero)}
			if keep {
				s.value = out.at(i, j)
			}
			sums = append(sums, s)
		}
	}
	u.accumulate(sums, depth, plus, func(s sum) {
		if u.is(s.value, minusZero) {
			s.value = u.constant(0)
		}
		out.set(s.i, s.j, s.value)
	})
}

// term returns total ± a·b, where op is MulAdd or MulSub.
func (u *unroller) term(op Op, a, b, total Value) Value {
	if u.isZero(b) {
		a, b = b, a
	}
	if u.SkipZeros && u.isZero(a) {
		u.assumeFinite(b)
		return total
	}
	return u.apply(op, a, b, total)
}

func (u *unroller) product(s *program.Step, out *matrix, in []matrix) {
	op := MulAdd
	if s.Sign < 0 {
		op = MulSub
	}
	left, right := in[0].at, in[1].at
	weighted := func(v Value, k int) Value { return u.term(MulAdd, v, in[2].at(k, 0), u.constant(minusZero)) }
	switch { // the weights go with the smaller factor
	case len(in) > 2 && out.Cols < out.Rows:
		right = func(k, j int) Value { return weighted(in[1].at(k, j), k) }
	case len(in) > 2:
		left = func(i, k int) Value { return weighted(in[0].at(i, k), k) }
	}
	u.sumInto(out, s.Part, s.Sign != 0, in[0].Cols, func(s sum, k int) Value {
		return u.term(op, left(s.i, k), right(k, s.j), s.value)
	})
}

func (u *unroller) distance(part program.Part, out, a, b, scale *matrix) {
	u.sumInto(out, part, false, a.Cols, func(s sum, k int) Value {
		gap := u.apply(Mul, u.apply(Sub, a.at(s.i, k), b.at(k, s.j)), scale.at(k, 0))
		return u.apply(MulAdd, gap, gap, s.value)
	})
}

func (u *unroller) reduce(r program.Reduction, out *matrix, in []matrix) {
	a := &in[0]
	switch r {
	case program.Sum:
		u.sumInto(out, program.Full, false, a.Cols, func(s sum, k int) Value { return u.apply(Add, s.value, a.at(s.i, k)) })
	case program.Dot:
		u.sumInto(out, program.Full, false, a.Cols, func(s sum, k int) Value {
			return u.apply(MulAdd, a.at(s.i, k), in[1].at(s.i, k), s.value)
		})
	default:
		for i, row := range a.read() {
			if r == program.SumLog {
				out.set(i, 0, u.sumOfLogs(row))
			} else {
				out.set(i, 0, u.combine([...]Op{program.Multiply: Mul, program.Greatest: Max, program.Least: Min}[r], row))
			}
		}
	}
}

// combine applies op to the two halves, so that the chain of waits is short.
func (u *unroller) combine(op Op, values []Value) Value {
	if half := len(values) / 2; half > 0 {
		return u.apply(op, u.combine(op, values[:half]), u.combine(op, values[half:]))
	}
	return values[0]
}

// sumOfLogs returns Σ ln|vᵢ| with one logarithm: it multiplies the mantissas and adds the exponents.
func (u *unroller) sumOfLogs(values []Value) Value {
	if len(values) == 1 {
		return u.apply(Log, u.apply(Abs, values[0]), u.constant(0))
	}
	const mostFactors = 64 // each below 2, so that their product cannot overflow
	mantissa, exponent := u.constant(1), u.constant(minusZero)
	for n, v := range values {
		if n > 0 && n%mostFactors == 0 {
			mantissa, exponent = u.apply(Mantissa, mantissa), u.apply(Add, exponent, u.apply(Exponent, mantissa))
		}
		mantissa, exponent = u.apply(Mul, mantissa, u.apply(Mantissa, v)), u.apply(Add, exponent, u.apply(Exponent, v))
	}
	return u.apply(Log, mantissa, exponent)
}
