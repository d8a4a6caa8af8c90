package blocked

import (
	"math"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

const (
	// smallFactor is the largest order that is factored in one piece, within the L2 cache.
	smallFactor = 320
	// largeFactor is the largest that is swept once for each panel, within the L3 cache.
	largeFactor = 2048
)

// Cholesky does [program.Cholesky] on a temporary that is stored by columns, and returns
// the loss. It works on R = Lᵀ, whose rows are contiguous.
func (k *Kernels[T]) Cholesky(a matrix[T]) T {
	r := a.T()
	if r.Rows == 1 || !k.roomy(&r) {
		return k.plain.Cholesky(a)
	}
	before := k.temporary(forDiagonal, 1, r.Rows).Data[:r.Rows]
	for j := range before {
		before[j] = r.Data[j*(r.RowStride+1)]
	}
	if !k.factor(r) {
		return T(math.Inf(1))
	}
	var loss T
	for j, entry := range before {
		loss = max(loss, plain.PivotLoss(entry, r.Data[j*(r.RowStride+1)]))
	}
	return loss
}

// factor reports whether every pivot was positive. It takes a band or a panel of rows at a time:
// with R = [[R₁₁, R₁₂], [0, R₂₂]], R₁₂ = R₁₁⁻ᵀA₁₂ and R₂₂ᵀR₂₂ = A₂₂ − R₁₂ᵀR₁₂.
func (k *Kernels[T]) factor(r matrix[T]) bool {
	if r.Rows <= smallFactor {
		return k.factorSmall(&r)
	}
	for r.Rows > largeFactor {
		if !k.eliminateBand(r) {
			return false
		}
		r = k.block(&r, bandRows, bandRows, r.Rows-bandRows, r.Rows-bandRows)
	}
	for !k.team.Cancelled() {
		rows := min(r.Rows, k.panelDepth)
		rest := r.Rows - rows
		r11, positive := k.factorDiagonal(k.block(&r, 0, 0, rows, rows))
		if !positive || rest == 0 {
			return positive
		}
		r12 := k.block(&r, 0, rows, rows, rest)
		r = k.block(&r, rows, rows, rest, rest)
		k.eliminatePanel(r11, r12, r)
	}
	return false
}

// factorDiagonal factors a diagonal block, and returns a copy of R₁₁ᵀ whose rows lie close together.
func (k *Kernels[T]) factorDiagonal(home matrix[T]) (t triangular[T], positive bool) {
	r11 := k.temporary(forTriangle, home.Rows, home.Rows)
	if k.copy(upper, r11, home); !k.factorSmall(&r11) {
		return t, false
	}
	k.copy(upper, home, r11)
	return k.triangular(false, false, r11.T()), true
}

// eliminatePanel solves for R₁₂, and updates what is left. The strips that it was solved in
// serve as both operands of the update, which therefore packs nothing.
func (k *Kernels[T]) eliminatePanel(r11 triangular[T], r12, rest matrix[T]) {
	depth, n, strip := r12.Rows, rest.Rows, k.strip()
	strips, size := ceilDiv(n, strip), depth*strip
	packed, threads := k.temporary(forFinishedRows, 1, strips*size).Data, k.threads(depth*n*(n+depth))
	k.inParallel(threads, strips, func(k *Kernels[T], i int) { k.solveStrip(&r11, &r12, i, packed[i*size:]) })

	update := product[T]{c: rest, wanted: upper, sign: -1, keep: true}
	panels := ceilDiv(strips, k.panelStrips)
	k.inParallel(threads, panels*strips, func(k *Kernels[T], task int) {
		across, i := task/strips, task%strips
		first, end := across*strips/panels, (across+1)*strips/panels
		if i >= end {
			return
		}
		a := matrix[T]{Data: packed[i*size:], Rows: min(strip, n-i*strip), Cols: depth, RowStride: 1, ColStride: strip}
		b := panel[T]{packed[first*size:], first * strip, min(n, end*strip), strip, size}
		k.prefetch(packed, (i+1)%strips*size, size)
		k.multiplyRows(&update, &a, &b, i*strip)
	})
}

// factorSmall finishes a few rows at a time. Their first strip is brought up to date and its
// leading block factored; then one kernel both updates and solves each further strip.
func (k *Kernels[T]) factorSmall(r *matrix[T]) bool {
	n, most, stride := r.Rows, k.set.Rows[abi.Splat], r.RowStride
	reciprocals := k.temporary(forReciprocals, 1, k.height()).Data
	k.args.Scalar, k.args.Keep = -1, true
	k.bind(3, reciprocals, 0, 0, 1)
	for row := 0; row < n; row += k.height() {
		rows, col := min(k.height(), n-row), row&^(k.lanes-1)
		run := func(kernels *abi.Blocks, vectors, repeats, depth int) {
			k.bind(0, from(r, row, col), most*k.lanes, k.lanes, stride)
			k.bind(1, from(r, 0, col), most*k.lanes, k.lanes, stride)
			k.bind(2, from(r, row-depth, row), 0, 1, stride)
			k.call(kernels[abi.Splat][vectors-1][rows-1], repeats, depth, 0)
		}
		left := k.vectors(n - col)
		leading := min(left, max(k.vectors(row+rows-col), (left-1)%most+1))
		run(&k.set.Product, leading, 1, row)

		var corner [6][6]T
		if !factorCorner(&corner, from(r, row, row), stride, reciprocals[:rows]) {
			return false
		}
		storeCorner(from(r, row, row), stride, &corner, rows)
		run(&k.set.Solve, leading, 1, 0)
		storeCorner(from(r, row, row), stride, &corner, rows) // the kernel ran over it

		col, left = col+leading*k.lanes, left-leading
		if left >= most {
			run(&k.set.Solve, most, left/most, row)
			col += left / most * most * k.lanes
		}
		if left%most > 0 {
			run(&k.set.Solve, left%most, 1, row)
		}
	}
	return true
}

// factorCorner factors a tiny block number by number, and finds the reciprocals of its
// diagonal. A NaN passes, to show in the loss.
func factorCorner[T program.Float](r *[6][6]T, a []T, stride int, reciprocals []T) bool {
	n := min(len(reciprocals), len(r))
	for i := range n {
		copy(r[i][i:n], a[i*stride+i:])
	}
	for i := range n {
		row := &r[i]
		if row[i] <= 0 {
			return false
		}
		// The next pivot waits only for the division, not for the square root.
		inverse := 1 / row[i]
		for below := i + 1; below < n; below++ {
			multiple := row[below] * inverse
			for j := below; j < n; j++ {
				r[below][j] -= multiple * row[j]
			}
		}
		row[i] = T(math.Sqrt(float64(row[i])))
		reciprocals[i] = 1 / row[i]
		for j := i + 1; j < n; j++ {
			row[j] *= reciprocals[i]
		}
	}
	return true
}

func storeCorner[T program.Float](a []T, stride int, r *[6][6]T, n int) {
	for i := range n {
		for j := i; j < n; j++ {
			a[i*stride+j] = r[i][j]
		}
	}
}
