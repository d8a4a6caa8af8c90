package plain

import (
	"math"

	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/program"
)

// Copy does [program.Copy].
func (k *Kernels[T]) Copy(part program.Part, to, from Matrix[T]) {
	for i := range to.Rows {
		for j := range to.width(i, part) {
			if k.Watch.Stop(1) {
				return
			}
			x := from.At(i, j)
			switch part {
			case program.Full, program.Lower:
			case program.ZeroAbove:
				to.Set(j, i, 0)
			case program.Mirror:
				to.Set(j, i, x)
			default:
				panic("plain: unknown part")
			}
			to.Set(i, j, x)
		}
	}
}

// Finite reports whether m holds neither NaN nor an infinity.
func (k *Kernels[T]) Finite(m Matrix[T]) bool {
	var zero T
	for i := range m.Rows {
		for j := range m.Cols {
			if k.Watch.Stop(1) {
				return true
			}
			zero += 0 * m.At(i, j)
		}
	}
	return zero == 0
}

// Map does [program.Map].
func (k *Kernels[T]) Map(f program.Func, part program.Part, out Matrix[T], in []Matrix[T]) {
	a, b, c := in[0], in[min(1, len(in)-1)], in[len(in)-1]
	for i := range out.Rows {
		for j := range out.width(i, part) {
			if k.Watch.Stop(1) {
				return
			}
			out.Set(i, j, apply(f, a.At(i, j), b.At(i, j), c.At(i, j)))
		}
	}
}

// Reduce does [program.Reduce], accumulating in float64.
func (k *Kernels[T]) Reduce(r program.Reduction, out Matrix[T], in []Matrix[T]) {
	a, b := in[0], in[len(in)-1]
	for i := range a.Rows {
		total := r.Identity()
		for j := range a.Cols {
			if k.Watch.Stop(1) {
				return
			}
			total = Combine(r, total, term(r, float64(a.At(i, j)), float64(b.At(i, j))))
		}
		out.Set(i, 0, T(total))
	}
}

func term(r program.Reduction, a, b float64) float64 {
	switch r {
	case program.Dot:
		return a * b
	case program.SumLog:
		return logarithm(math.Abs(a))
	case program.Sum, program.Multiply, program.Greatest, program.Least:
		return a
	default:
		panic("plain: unknown reduction")
	}
}

// Combine joins the reductions of two parts of a row.
func Combine(r program.Reduction, x, y float64) float64 {
	switch r {
	case program.Multiply:
		return x * y
	case program.Greatest:
		return max(x, y)
	case program.Least:
		return min(x, y)
	case program.Sum, program.Dot, program.SumLog:
		return x + y
	default:
		panic("plain: unknown reduction")
	}
}

// Distance does [program.Distance].
func (k *Kernels[T]) Distance(part program.Part, out, a, b, scale Matrix[T]) {
	for i := range out.Rows {
		for j := range out.width(i, part) {
			if k.Watch.Stop(a.Cols) {
				return
			}
			var sum T
			for axis := range a.Cols {
				d := (a.At(i, axis) - b.At(axis, j)) * scale.At(axis, 0)
				sum += d * d
			}
			out.Set(i, j, sum)
		}
	}
}

// Sampler draws number by number.
type Sampler[T program.Float] struct{}

// Normal does [program.Normal] for the members first + lanes[0], …, whose entries are side by side.
func (Sampler[T]) Normal(watch *team.Watch, out Matrix[T], seed uint64, first int, lanes []int, stream int) {
	var pair [2]float64
	for lane, member := range lanes {
		for i := range out.Rows {
			for j := range out.Cols {
				entry := i*out.Cols + j
				if entry%2 == 0 {
					if watch.Stop(2) {
						return
					}
					pair[0], pair[1] = program.DrawPair(seed, first+member, stream, entry/2)
				}
				out.Data[i*out.RowStride+j*out.ColStride+lane] = T(pair[entry%2])
			}
		}
	}
}
