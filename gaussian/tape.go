package gaussian

import "github.com/schur/schur/internal/program"

// A tape keeps named values from some steps of a forward pass, for a backward one. What is never
// read back takes neither time nor memory.
type tape struct {
	from, to int
	values   map[string]program.Value
}

func newTape(from, to int) tape { return tape{from, to, map[string]program.Value{}} }

func (p tape) put(name string, t program.Span, v program.Value) { p.place(name, t, v).Set(v) }

func (p tape) putSymmetric(name string, t program.Span, s program.Symmetric) {
	p.place(name, t, s.Lower()).AsSymmetric().Set(s)
}

func (p tape) place(name string, t program.Span, like program.Value) program.Value {
	if _, known := p.values[name]; !known {
		p.values[name] = like.Builder().Blank((p.to-p.from)*like.Height(), like.Width())
	}
	return p.get(name, t)
}

func (p tape) get(name string, t program.Span) program.Value {
	all := p.values[name]
	return all.Rows(t.Shifted(-p.from).Blocks(all.Height() / (p.to - p.from)))
}
