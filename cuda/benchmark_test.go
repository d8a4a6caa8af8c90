package cuda

import (
	"fmt"
	"testing"

	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/internal/program"
)

// The backend passes potrfBatched the upper triangle, to spare two transposes. This says what that costs.
func BenchmarkTriangles(b *testing.B) {
	onCard(b)
	backend, sizes, bytes := newBackend(b), []int{32, 128, 512}, 512<<20
	if simulator != nil { // whose times mean nothing
		sizes, bytes = []int{4}, 1<<10
	}
	for _, n := range sizes {
		for _, triangle := range []string{"upper", "lower"} {
			b.Run(fmt.Sprintf("n=%d/%s", n, triangle), func(b *testing.B) {
				count := min(bytes/(8*n*n), linalg.MaxBatch)
				bareChunk(b, backend, count, func(c *chunk) {
					original, a := dense(c.borrow(8*n*n), n, n), c.scratch(n, n)
					c.try(func() error { return c.lane.upload(stored(original).At, all(newProblem[float64](1, n).a.Data())) })
					original.Each = 0
					info, _ := c.ints(1)
					as := c.pointers(a)
					as.Transposed = triangle == "upper"
					for b.Loop() {
						b.StopTimer()
						c.copy(program.Full, a, original)
						c.try(c.lane.wait)
						b.StartTimer()
						c.call(func(r linalg.Routines) error { return r.PotrfBatched(n, as, info, count) })
						c.try(c.lane.wait)
					}
				})
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/member")
			})
		}
	}
}
