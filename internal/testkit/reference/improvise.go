package reference

import (
	"math/rand/v2"

	"github.com/schur/schur/internal/program"
)

// Improvise writes a random program over the inputs, rich in what a compiler can get wrong:
// variables set in parts, copies that are spent or not, and views that move with nested loops.
// It returns some of the values. If the inputs are whole numbers of at most 4, nothing rounds.
func Improvise(r *rand.Rand, inputs []program.Value) []program.Value {
	p := improvisation{Rand: r, b: inputs[0].Builder(), values: inputs}
	p.variables = []program.Value{inputs[0].Clone()}
	p.statements(6 + r.IntN(10))
	var results []program.Value
	for range 2 {
		results = append(results, p.pick(p.variables), p.pick(p.values))
	}
	return results
}

type improvisation struct {
	*rand.Rand
	b                 *program.Builder
	values, variables []program.Value
	loops             []loop
}

type loop struct {
	counter program.Span
	count   int
}

// pick favours the latest.
func (p *improvisation) pick(from []program.Value) program.Value {
	return from[max(p.IntN(len(from)), p.IntN(len(from)))]
}

func (p *improvisation) maybeTransposed(v program.Value) program.Value {
	if p.IntN(3) == 0 {
		return v.T()
	}
	return v
}

// span picks length of the places, moving with a loop if there is room.
func (p *improvisation) span(length, places int) program.Span {
	for _, i := range p.Perm(len(p.loops)) {
		if l := p.loops[i]; l.count*length <= places && p.IntN(4) > 0 {
			return l.counter.Blocks(length).Shifted(p.IntN(places - l.count*length + 1))
		}
	}
	return program.Range(0, length).Shifted(p.IntN(places - length + 1))
}

// view returns a block, a diagonal or a repetition of something.
func (p *improvisation) view(rows, cols int) program.Value {
	v := p.maybeTransposed(p.pick([][]program.Value{p.values, p.values, p.variables}[p.IntN(3)]))
	if p.IntN(10) == 0 {
		v = v.Diagonal()
	}
	fit := func(length, places int) program.Span {
		if length > places {
			length = 1
		}
		return p.span(length, places)
	}
	return v.Block(fit(rows, v.Height()), fit(cols, v.Width())).Repeated(rows, cols)
}

func (p *improvisation) clamped(v program.Value) program.Value {
	return v.Min(p.b.Const(4)).Max(p.b.Const(-4))
}

func (p *improvisation) expression(rows, cols int) program.Value {
	switch p.IntN(8) {
	case 0:
		return p.view(rows, cols).Neg()
	case 1:
		return p.view(rows, cols).Less(p.view(rows, cols)).Select(p.view(rows, cols), p.view(rows, cols))
	case 2:
		return p.clamped(p.view(rows, cols).Sub(p.view(rows, cols)))
	case 3:
		depth := 1 + p.IntN(4)
		return p.clamped(p.view(rows, cols).MinusProduct(p.view(rows, depth), p.view(depth, cols)))
	case 4:
		return p.clamped(p.view(rows, 1+p.IntN(3)).PerRow(program.Sum)).Repeated(rows, cols)
	case 5:
		triangle := p.view(rows, rows).Clone()
		triangle.Diagonal().Set(p.b.Const(1))
		return p.clamped(triangle.LowerTriangle().Solve(p.view(rows, cols)))
	}
	return p.view(rows, cols)
}

// part returns all or some of a variable.
func (p *improvisation) part() program.Value {
	v := p.maybeTransposed(p.pick(p.variables))
	if p.IntN(3) == 0 {
		return v
	}
	return v.Block(p.span(1+p.IntN(v.Height()), v.Height()), p.span(1+p.IntN(v.Width()), v.Width()))
}

func (p *improvisation) statements(count int) {
	for range count {
		switch kind, rows, cols := p.IntN(9), 1+p.IntN(6), 1+p.IntN(6); {
		case kind == 0:
			p.values = append(p.values, p.expression(rows, cols).Clone())
		case kind == 1:
			p.variables = append(p.variables, p.expression(rows, cols).Clone())
		case kind == 2:
			p.variables = append(p.variables, p.pick(p.variables).Clone())
		case kind == 3:
			part := p.part()
			part.AddProduct(p.view(part.Height(), cols).Clone(), p.view(cols, part.Width()).Clone())
			part.Set(p.clamped(part))
		case kind < 6 && len(p.loops) < program.MaxDepth:
			count := 2 + p.IntN(2)
			p.b.Loop(count, func(i program.Span) {
				p.loops = append(p.loops, loop{i, count})
				p.statements(1 + p.IntN(4))
				p.loops = p.loops[:len(p.loops)-1]
			})
		default:
			part := p.part()
			part.Set(p.expression(part.Dims()))
		}
	}
}
