package plain

import (
	"cmp"
	"math"
	"slices"

	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/program"
)

// index reads entry i of a column of indices below n.
func index[T program.Float](indices Matrix[T], i, n int) int {
	if x := float64(indices.At(i, 0)); x >= 0 && x < float64(n) {
		return int(x)
	}
	return 0
}

func copyRow[T program.Float](to *Matrix[T], i int, from *Matrix[T], k int) {
	if to.ColStride == 1 && from.ColStride == 1 {
		copy(to.Data[i*to.RowStride:][:to.Cols], from.Data[k*from.RowStride:])
		return
	}
	into, out := to.Data[i*to.RowStride:], from.Data[k*from.RowStride:]
	for j := range to.Cols {
		into[j*to.ColStride] = out[j*from.ColStride]
	}
}

// Gather does [program.Gather].
func Gather[T program.Float](watch *team.Watch, out, from, indices Matrix[T]) {
	for i := range out.Rows {
		if watch.Stop(out.Cols) {
			return
		}
		copyRow(&out, i, &from, index(indices, i, from.Rows))
	}
}

// Scatter does [program.Scatter].
func Scatter[T program.Float](watch *team.Watch, out, rows, indices Matrix[T]) {
	for i := range rows.Rows {
		if watch.Stop(out.Cols) {
			return
		}
		copyRow(&out, index(indices, i, out.Rows), &rows, i)
	}
}

// Smallest does [program.Smallest], by inserting into a sorted list of the least so far.
func Smallest[T program.Float](watch *team.Watch, out, values Matrix[T]) {
	key := func(i int) float64 {
		x := float64(values.At(i, 0))
		return choose(math.IsNaN(x), math.Inf(1), x)
	}
	order := func(i, j int) int { return cmp.Or(cmp.Compare(key(i), key(j)), cmp.Compare(i, j)) }
	least := make([]int, 0, 64)
	for i := range values.Rows {
		if watch.Stop(1 + len(least)) {
			return
		}
		if len(least) == out.Rows && key(i) >= key(least[out.Rows-1]) {
			continue
		}
		least = least[:min(len(least), out.Rows-1)]
		at, _ := slices.BinarySearchFunc(least, i, order)
		least = slices.Insert(least, at, i)
	}
	for i, found := range least {
		out.Set(i, 0, T(found))
	}
}
