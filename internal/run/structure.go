package run

import (
	"context"
	"iter"
	"math"

	"github.com/schur/schur/internal/program"
)

// SymmetryTolerance returns how far aᵢⱼ may be from aⱼᵢ, as a share of √|aᵢᵢaⱼⱼ|, in numbers that were
// computed with the given ε. An inverse or a Kalman update in float32 leaves them 10⁻⁴ apart.
func SymmetryTolerance(epsilon float64) float64 {
	if epsilon < program.Float32.Epsilon() {
		return 1e-6
	}
	return max(1e-3, 4*epsilon)
}

// Misfits yields the places i > j of an n×n matrix where aⱼᵢ is not the mirror of aᵢⱼ or, unless
// mirrored, is not zero. A pair whose lower entry is not finite fits, since the engine will see that one.
func Misfits[T program.Float](a []T, n int, mirrored bool, tolerance float64) iter.Seq2[int, int] {
	const band = 32 // columns at a time, so that the rows that mirror them stay in cache
	return func(yield func(i, j int) bool) {
		for start := 0; start < n; start += band {
			for i := start + 1; i < n; i++ {
				row, mirror := a[i*n+start:i*n+min(i, start+band)], start*n+i
				for k, below := range row {
					above, j := a[mirror+k*n], start+k
					if mirrored && above == below || !mirrored && above == 0 || !isFinite(below) && (mirrored || !isFinite(above)) {
						continue
					}
					near := mirrored && isFinite(above) && !differ(float64(above), float64(below), float64(a[i*n+i]), float64(a[j*n+j]), tolerance)
					if !near && !yield(i, j) {
						return
					}
				}
			}
		}
	}
}

func isFinite[T program.Float](x T) bool { return !math.IsNaN(float64(x - x)) }

// differ measures against the entry itself too, which is the larger only in an indefinite matrix.
func differ(above, below, aii, ajj, tolerance float64) bool {
	scale := max(math.Sqrt(math.Abs(aii))*math.Sqrt(math.Abs(ajj)), math.Abs(below))
	return math.Abs(above-below) > tolerance*scale
}

// checkStructure refuses the inputs that would be misread by looking only at their lower triangles.
func (c *Call[T]) checkStructure(ctx context.Context) error {
	tolerance := SymmetryTolerance(program.ElementOf[T]().Epsilon())
	for _, in := range c.Inputs {
		if !in.Is(Symmetric|Triangular) || !in.Batch.present {
			continue
		}
		b, err := in.Batch.Downloaded()
		if err != nil {
			return err
		}
		n, wanted := b.layout.Cols, "lower triangular"
		if in.Is(Symmetric) {
			wanted = "symmetric"
		}
		stacked := b.layout.Rows / max(n, 1)
		for matrix := range b.layout.Count * stacked {
			if err := ctx.Err(); err != nil {
				return err
			}
			a, member, top := b.host[matrix*n*n:][:n*n], matrix/stacked, matrix%stacked*n
			for i, j := range Misfits(a, n, in.Is(Symmetric), tolerance) {
				return BadOperand("%s is not %s: in member %d, entry [%d,%d] is %v, and [%d,%d] is %v", in.Name, wanted, member, top+j, i, a[j*n+i], top+i, j, a[i*n+j])
			}
		}
	}
	return nil
}
