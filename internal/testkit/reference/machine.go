// Package reference says what a program means. It runs each step by its definition, with
// no regard for speed and no code in common with a backend, and carries beside every
// number how far a correct backend may stray from it.
package reference

import (
	"fmt"
	"math"

	"github.com/schur/schur/internal/program"
)

// A Number is a value and its tolerance. With none, even the sign of a zero must match.
type Number struct{ X, Tolerance float64 }

// Admits reports whether x is a correct result.
func (n Number) Admits(x float64) bool {
	switch {
	case math.IsNaN(n.X):
		return math.IsNaN(x)
	case n.Tolerance == 0 || math.IsInf(n.X, 0):
		return math.Float64bits(x) == math.Float64bits(n.X)
	}
	return math.Abs(x-n.X) <= n.Tolerance
}

// anything stands for an entry that a step leaves undefined, and spoils whatever reads it.
var anything = Number{X: math.NaN()}

// A Machine runs the members of one job.
type Machine struct {
	arithmetic
	program  *program.Program
	inputs   [][]float64
	seed     uint64
	First    int // added to a member's index for its draws
	shared   program.Status
	member   int
	buffers  [][]Number
	counters [program.MaxDepth]int
}

// Start runs the shared steps. The inputs are laid out as in a job.
func Start(p *program.Program, inputs [][]float64, seed uint64) *Machine {
	m := &Machine{arithmetic: arithmeticOf(p.Element), program: p, inputs: inputs, seed: seed}
	for _, b := range p.Buffers {
		m.buffers = append(m.buffers, make([]Number, b.Size()))
	}
	m.reset(true)
	m.shared = m.run(p.Shared, 0)
	return m
}

// Run returns a member's status and its outputs by position, which last until the next call.
func (m *Machine) Run(member int) (program.Status, map[int][]Number) {
	if m.shared != program.Solved {
		return m.shared, nil
	}
	m.member = member
	m.reset(false)
	outputs := map[int][]Number{}
	for i, b := range m.program.Buffers {
		if b.Role == program.Output {
			outputs[b.Operand] = m.buffers[i]
		}
	}
	return m.run(m.program.Member, 0), outputs
}

func (m *Machine) reset(shared bool) {
	for id, b := range m.program.Buffers {
		if b.Shared != shared {
			continue
		}
		for i := range m.buffers[id] {
			switch b.Role {
			case program.Input:
				m.buffers[id][i] = Number{X: m.inputs[b.Operand][m.member*b.Size()+i]}
			case program.Constant:
				m.buffers[id][i] = Number{X: m.round(b.Value)}
			default:
				m.buffers[id][i] = anything
			}
		}
	}
}

func (m *Machine) run(steps []program.Step, depth int) (status program.Status) {
	for i := 0; i < len(steps) && status == program.Solved; i++ {
		s := &steps[i]
		if s.Op != program.Loop {
			status = m.step(s)
			continue
		}
		for m.counters[depth] = 0; m.counters[depth] < s.Count && status == program.Solved; m.counters[depth]++ {
			status = m.run(s.Body, depth+1)
		}
	}
	return status
}

// A matrix is a view at the current turn of the loops.
type matrix struct {
	data                 []Number
	rows, cols           int
	origin, down, across int
}

func (a matrix) at(i, j int) *Number { return &a.data[a.origin+i*a.down+j*a.across] }

func (a matrix) each(visit func(i, j int, n *Number)) {
	for i := range a.rows {
		for j := range a.cols {
			visit(i, j, a.at(i, j))
		}
	}
}

// values returns the entries row by row, and the greatest tolerance among them.
// Those that keep rejects become 0.
func (a matrix) values(keep func(i, j int) bool) (rows [][]float64, tolerance float64) {
	rows = make([][]float64, a.rows)
	for i := range rows {
		rows[i] = make([]float64, a.cols)
		for j := range rows[i] {
			if keep == nil || keep(i, j) {
				rows[i][j], tolerance = a.at(i, j).X, max(tolerance, a.at(i, j).Tolerance)
			}
		}
	}
	return rows, tolerance
}

func (a matrix) transposed() matrix {
	a.rows, a.cols, a.down, a.across = a.cols, a.rows, a.across, a.down
	return a
}

func (m *Machine) resolve(views []program.View) []matrix {
	resolved := make([]matrix, len(views))
	for i, v := range views {
		b, first := m.program.Buffers[v.Buffer], v.Origin
		for depth, move := range v.Moves {
			first.Row += m.counters[depth] * move.Row
			first.Col += m.counters[depth] * move.Col
		}
		lastRow := first.Row + (v.Rows-1)*v.Down.Row + (v.Cols-1)*v.Across.Row
		lastCol := first.Col + (v.Rows-1)*v.Down.Col + (v.Cols-1)*v.Across.Col
		if v.Size() == 0 || first.Row < 0 || first.Col < 0 || lastRow >= b.Rows || lastCol >= b.Cols {
			panic(fmt.Sprintf("reference: the view %+v is empty or leaves its buffer %+v", v, b))
		}
		resolved[i] = matrix{m.buffers[v.Buffer], v.Rows, v.Cols, first.Offset(b.Cols, 1), v.Down.Offset(b.Cols, 1), v.Across.Offset(b.Cols, 1)}
	}
	return resolved
}
