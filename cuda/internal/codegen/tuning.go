package codegen

import (
	"math"
	"math/bits"

	"github.com/schur/schur/internal/program"
)

// leastTeam is the fewest threads among which the columns of every Solve fit in registers.
func leastTeam(steps []program.Step) (threads int) {
	program.Walk(steps, func(s *program.Step) {
		if s.Op == program.Solve {
			threads = max(threads, leastSolveLanes(s.Out[0].Rows))
		}
	})
	return threads
}

// leastSolveLanes also bounds the code, which grows as the square of the rows that a thread holds.
func leastSolveLanes(n int) int {
	const rowsPerLane = 16
	return CeilPowerOfTwo(Parts(n, rowsPerLane))
}

// solveLanes is how many threads take one column of an n×columns right side: as few as keep the team busy.
func solveLanes(n, columns, team int) int {
	return max(min(team/CeilPowerOfTwo(columns), CeilPowerOfTwo(n), Warp), leastSolveLanes(n))
}

// widestPanel keeps a factorization's code short, and lets the rows above a panel rest.
const widestPanel = 16

// panelWidth is how many columns of an n×n Cholesky factor the team holds in registers at once.
// For each of its rows, a thread holds as much as any thread's row has, a multiplier and an address.
func (l layout) panelWidth(n int) int {
	const otherRegisters = 44
	number := l.program.Element.Bytes() / 4
	for width := widestPanel; ; width /= 2 {
		registers := otherRegisters
		for row := 0; row < n; row += l.team {
			registers += (min(row+l.team, width, n)+1)*number + 1
		}
		if registers <= l.registers() || width == 1 {
			return min(width, n)
		}
	}
}

// ReduceLanes is how many threads of a team take one row of a Reduce.
func ReduceLanes(rows, cols, team int) int {
	return max(min(team/CeilPowerOfTwo(rows), CeilPowerOfTwo(cols), Warp), 1)
}

// A tiling is the template arguments of contract.
type tiling struct{ height, width, lanes int }

// bestTiling minimises the cycles that a Product or Distance keeps the busiest thread's warp. A load from
// shared memory takes one, a multiply-add half of one, and adding a number across lanes about two.
func bestTiling(s program.Step, team int) (best tiling) {
	const side = 4
	rows, cols, terms := s.Out[0].Rows, s.Out[0].Cols, s.In[0].Cols
	least := math.MaxInt
	for height := 1; height <= min(rows, side); height++ {
		for width := 1; width <= min(cols, side); width++ {
			entries := height * width
			if s.Part == program.Lower {
				if height != width {
					continue
				}
				entries = (entries + height) / 2
			}
			for lanes := 1; lanes <= min(team, Warp, terms); lanes *= 2 {
				turns := Parts(Parts(rows, height)*Parts(cols, width), team/lanes)
				loads := height + width + len(s.In) - 2
				halfCycles := turns * (Parts(terms, lanes)*(2*loads+entries) + entries*(2+4*bits.TrailingZeros(uint(lanes))))
				if halfCycles < least {
					best, least = tiling{height, width, lanes}, halfCycles
				}
			}
		}
	}
	return best
}
