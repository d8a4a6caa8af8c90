package cuda

import (
	"fmt"
	"testing"

	"github.com/schur/schur/engine"
)

// A fused kernel of each kind of team, with a count that leaves the last warp or block part empty.
// It is short enough to run under compute-sanitizer.
func TestEveryKindOfTeam(t *testing.T) {
	for _, c := range []struct{ n, count int }{{3, 70}, {8, 37}, {13, 19}, {20, 11}, {32, 5}, {47, 3}, {64, 2}, {70, 3}, {120, 3}} {
		t.Run(fmt.Sprint("n=", c.n), func(t *testing.T) {
			onCard(t)
			eng, p := engine.New[float64](newBackend(t, WithRoute(Fused))), newProblem[float64](c.count, c.n)
			if c.n < 50 {
				operation[float64](general[float64]).agrees(t, eng, p)
				operation[float64](lowRank[float64]).agrees(t, eng, p)
			}
			solve.agrees(t, eng, p.spoiled())
			single := engine.New[float32](newBackend(t, WithRoute(Fused)))
			operation[float32](definite[float32]).agrees(t, single, newProblem[float32](c.count, c.n))
		})
	}
}
