package cuda

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// On the simulator these only show that they run: its times mean nothing, so it gets the least work.

func benchmarkSizes(sizes ...int) []int {
	if simulator != nil {
		return sizes[:1]
	}
	return sizes
}

// benchmarkBytes is far more than a card's cache holds.
func benchmarkBytes() int {
	if simulator != nil {
		return 16 << 10
	}
	return 512 << 20
}

func benchmarkCount(n int) int { return max(benchmarkBytes()/(8*n*n), 2) }

func reportPerMember(b *testing.B, count int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/member")
}

// BenchmarkSolve counts the bytes of a and y in full, and of x. Compare its rate with BenchmarkCopy's.
func BenchmarkSolve(b *testing.B) {
	onCard(b)
	for _, n := range benchmarkSizes(4, 8, 16, 32, 64, 128, 256, 512) {
		count := benchmarkCount(n)
		host := newProblem[float64](count, n)
		for _, c := range []struct {
			route Route
			place string
		}{{Fused, "resident"}, {Vendor, "resident"}, {Auto, "host"}} {
			b.Run(fmt.Sprintf("n=%d/%s/%s", n, c.route, c.place), func(b *testing.B) {
				eng, p := engine.New[float64](newBackend(b, WithRoute(c.route))), host
				if c.place == "resident" {
					var err error
					p, err = host.uploaded(eng)
					require.NoError(b, err)
				}
				var out engine.Solution[float64]
				require.NoError(b, solve(context.Background(), eng, &out, p))
				b.SetBytes(int64(8 * count * (n*n + 2*n)))
				for b.Loop() {
					require.NoError(b, solve(context.Background(), eng, &out, p))
				}
				reportPerMember(b, count)
			})
		}
	}
}

// BenchmarkCopy gives the ceilings. Within the card it counts each byte twice, as read and as written.
func BenchmarkCopy(b *testing.B) {
	onCard(b)
	size := benchmarkBytes()
	for _, from := range []string{"card", "pinned"} {
		b.Run(from, func(b *testing.B) {
			bareChunk(b, newBackend(b), 1, func(c *chunk) {
				l, source, target := c.lane, c.borrow(size), c.borrow(size)
				pinned, err := l.pinned(size)
				require.NoError(b, err)
				bytes, move := size, func() error { return l.card.ToDevice(target, pinned, l.queue()) }
				if from == "card" {
					bytes, move = 2*size, func() error { return l.card.Copy(target, source, size, l.queue()) }
				}
				b.SetBytes(int64(bytes))
				for b.Loop() {
					c.try(move)
					c.try(l.wait)
				}
			})
		})
	}
}
