package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// smallTriangle is the largest order at which a strip of right sides stays in the L1 cache.
const smallTriangle = 128

// Solve does [program.Solve]. It halves the triangle until it is small, so that products
// do most of the work.
func (k *Kernels[T]) Solve(upper, unit bool, x, t matrix[T]) {
	switch n := x.Rows; {
	case k.stop(0):
	case x.RowStride == 1 && x.Cols < 4:
		for j := range x.Cols {
			k.solveVector(upper, unit, from(&x, 0, j)[:n], &t)
		}
	case n <= smallTriangle:
		k.solveSmall(upper, unit, x, t)
	default:
		first, second, n1, n2 := 0, k.half(n), k.half(n), n-k.half(n)
		if upper {
			first, second, n1, n2 = second, first, n2, n1
		}
		x1, x2 := k.block(&x, first, 0, n1, x.Cols), k.block(&x, second, 0, n2, x.Cols)
		k.Solve(upper, unit, x1, k.block(&t, first, first, n1, n1))
		k.subtract(full, x2, k.block(&t, second, first, n2, n1), x1)
		k.Solve(upper, unit, x2, k.block(&t, second, second, n2, n2))
	}
}

func (k *Kernels[T]) solveSmall(upper, unit bool, x, t matrix[T]) {
	n, strips := x.Rows, ceilDiv(x.Cols, k.strip())
	if strips > 2 && k.far(t.ColStride) {
		packed := k.temporary(forTriangle, n, n)
		k.copy(full, packed, t.T())
		t = packed.T()
	}
	prepared := k.triangular(upper, unit, t)
	if threads := k.threads(n * n * x.Cols); threads > 1 {
		k.solveOnThreads(threads, strips, prepared, x)
		return
	}
	for strip := range strips {
		if k.stop(n * k.strip()) {
			return
		}
		k.solveStrip(&prepared, &x, strip, nil)
	}
}

// A triangular is a triangle with the reciprocals of its diagonal.
type triangular[T program.Float] struct {
	entries     matrix[T]
	reciprocals []T
	upper       bool
}

func (k *Kernels[T]) triangular(upper, unit bool, t matrix[T]) triangular[T] {
	reciprocals := k.temporary(forReciprocals, 1, t.Rows).Data[:t.Rows]
	for i := range reciprocals {
		if reciprocals[i] = 1; !unit {
			reciprocals[i] /= t.Data[i*(t.RowStride+t.ColStride)]
		}
	}
	return triangular[T]{t, reciprocals, upper}
}

func (k *Kernels[T]) solveOnThreads(threads, strips int, t triangular[T], x matrix[T]) {
	k.inParallel(threads, strips, func(k *Kernels[T], strip int) { k.solveStrip(&t, &x, strip, nil) })
}

// solveStrip solves for as many right sides as the microkernel is wide. If there is a
// packed strip to keep, it works in that.
func (k *Kernels[T]) solveStrip(t *triangular[T], x *matrix[T], strip int, keep []T) {
	col := strip * k.strip()
	home := k.block(x, 0, col, x.Rows, min(k.strip(), x.Cols-col))
	if keep == nil && k.roomy(&home) && !k.far(home.RowStride) {
		k.substituteStrip(t, &home)
		return
	}
	if keep == nil {
		keep = k.temporary(forStrip, 1, x.Rows*k.strip()).Data
	}
	packed := matrix[T]{Data: keep, Rows: x.Rows, Cols: home.Cols, RowStride: k.strip(), ColStride: 1}
	k.copy(full, packed, home)
	k.substituteStrip(t, &packed)
	k.copy(full, home, packed)
}

// substituteStrip is solveStrip for right sides that the kernel can work on where they lie.
func (k *Kernels[T]) substituteStrip(t *triangular[T], x *matrix[T]) {
	n, first, step := x.Rows, 0, 1
	if t.upper { // a lower triangle read backwards
		first, step = n-1, -1
	}
	k.bind(1, from(x, first, 0), 0, k.lanes, step*x.RowStride)
	for done := 0; done < n; done += k.height() {
		row := first + step*done
		k.bind(0, from(x, row, 0), 0, k.lanes, step*x.RowStride)
		k.bind(2, from(&t.entries, row, first), 0, step*t.entries.RowStride, step*t.entries.ColStride)
		k.bind(3, t.reciprocals[row:], 0, 0, step)
		k.call(k.set.Solve[abi.Splat][k.vectors(x.Cols)-1][min(k.height(), n-done)-1], 1, done, 0)
	}
}
