package codegen

import "github.com/schur/schur/internal/program"

// packedSize is the number of entries in a lower triangle, and so also where row n of a larger one starts.
func packedSize(n int) int { return n * (n + 1) / 2 }

// triangles finds the members' square temporaries of which no step needs an entry above the diagonal.
func triangles(p *program.Program) []bool {
	const leastOrder = 8 // below this, the room is not worth the arithmetic on indices
	packed := make([]bool, len(p.Buffers))
	for i, b := range p.Buffers {
		packed[i] = isLocal(b) && b.Rows == b.Cols && b.Rows >= leastOrder
	}
	program.Walk(p.Member, func(s *program.Step) {
		for _, v := range s.In {
			triangle := s.Op == program.Solve || (s.Op == program.Copy || s.Op == program.Map) && s.Part != program.Full
			if s.Op == program.Solve && s.Upper {
				v = v.T()
			}
			packed[v.Buffer] = packed[v.Buffer] && isBelowDiagonal(v, triangle)
		}
		for i, v := range s.Out {
			packed[v.Buffer] = packed[v.Buffer] && isBelowDiagonal(v, i == 0 && (s.Op == program.Cholesky || s.Part == program.Lower))
		}
	})
	return packed
}

// isBelowDiagonal reports whether a view, or only its own lower triangle, lies in its buffer's. It does if its corners do.
func isBelowDiagonal(v program.View, triangle bool) bool {
	below := func(i, j int) bool {
		corner := v.Block(i, j, 1, 1).Origin
		return corner.Col <= corner.Row
	}
	return !v.Moving() && below(0, 0) && below(v.Rows-1, 0) && below(v.Rows-1, v.Cols-1) && (triangle || below(0, v.Cols-1))
}
