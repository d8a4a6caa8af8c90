package unroll

import (
	"slices"

	"github.com/schur/schur/internal/program"
)

// A bound says that value ≤ limit.
type bound struct {
	value Value
	limit float64
}

// check fails the member unless v ≤ limit. A member keeps its first failure, so nothing is checked twice.
func (u *unroller) check(v Value, limit float64, status program.Status) {
	in := u.instructions[v]
	if u.checked[bound{v, limit}] || in.Op == Const && in.Number <= limit {
		return
	}
	u.checked[bound{v, limit}] = true
	if in.Op == Max { // two comparisons are cheaper than a maximum that keeps NaN
		u.check(in.Args[0], limit, status)
		u.check(in.Args[1], limit, status)
		return
	}
	u.emit(Instruction{Op: Check, Args: [3]Value{v}, Number: limit, Status: status}, u.depth())
}

// checkFinite fails the member unless Σ 0·vᵢ is zero. It reorders the values.
func (u *unroller) checkFinite(values []Value, status program.Status) {
	slices.Sort(values)
	var unknown []Value
	for _, v := range slices.Backward(values) { // later values may vouch for earlier ones
		if !u.isFinite(v) {
			unknown = append(unknown, v)
			u.markFinite(v)
		}
	}
	slices.Reverse(unknown)
	for some := range slices.Chunk(unknown, interleaved) {
		total := u.constant(minusZero)
		for _, v := range some {
			total = u.apply(MulAdd, u.constant(0), v, total)
		}
		u.check(total, 0, status)
	}
}

func (u *unroller) isFinite(v Value) bool {
	in := &u.instructions[v]
	return in.Op == Draw || in.Op == Const && in.Number-in.Number == 0 || u.finite[v]
}

// markFinite notes that v is finite, and so are the terms and factors that it is made of.
func (u *unroller) markFinite(v Value) {
	if u.finite[v] {
		return
	}
	u.finite[v] = true
	switch in := u.instructions[v]; in.Op {
	case Neg, Abs, Sqrt, Add, Sub, Mul, MulAdd, MulSub:
		for _, arg := range in.Args[:in.Op.Arity()] {
			u.markFinite(arg)
		}
	}
}

func (u *unroller) assumeFinite(v Value) {
	if n := len(u.assumed); (n == 0 || u.assumed[n-1] != v) && !u.isFinite(v) {
		u.assumed = append(u.assumed, v)
	}
}

// settleAssumptions checks what has been assumed. That can wait until the next check, whose
// verdict might rest on it, or until the values end with their loop.
func (u *unroller) settleAssumptions() {
	u.checkFinite(u.assumed, Undecided)
	u.assumed = u.assumed[:0]
}
