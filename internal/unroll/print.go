package unroll

import (
	"fmt"
	"strings"

	"github.com/schur/schur/internal/program"
)

// String lists the instructions, one to a line. The loops' counters are i, j and k, from the outermost.
func (c *Code) String() string {
	var text strings.Builder
	depth := 0
	for v, in := range c.Instructions {
		if in.Op == End {
			depth--
		}
		fmt.Fprintln(&text, strings.Repeat("    ", depth)+c.line(Value(v), depth))
		if in.Op == Loop {
			depth++
		}
	}
	return text.String()
}

const counterNames = "ijk"

func (v Value) String() string { return fmt.Sprintf("v%d", v) }

func (c *Code) line(v Value, depth int) string {
	switch in := c.Instructions[v]; in.Op {
	case Const:
		return fmt.Sprintf("%v = %v", v, in.Number)
	case Load:
		return fmt.Sprintf("%v = %s", v, c.place(in.Place))
	case Draw:
		return fmt.Sprintf("%v = draw %d of stream %d", v, in.Count, in.Stream)
	case Store:
		return fmt.Sprintf("%s = %v", c.place(in.Place), in.Args[0])
	case Check:
		if in.Status == Undecided {
			return fmt.Sprintf("assume %v ≤ %v", in.Args[0], in.Number)
		}
		return fmt.Sprintf("check %v ≤ %v, else %v", in.Args[0], in.Number, in.Status)
	case Loop:
		return fmt.Sprintf("for %c < %d", counterNames[depth], in.Count)
	case End:
		return "end"
	default:
		return fmt.Sprintf("%v = %v %s", v, in.Op, strings.Trim(fmt.Sprint(in.Args[:in.Op.Arity()]), "[]"))
	}
}

func (c *Code) place(p Place) string {
	w := c.Windows[p.Window]
	name := fmt.Sprint("temp", w.Buffer)
	switch b := c.Program.Buffers[w.Buffer]; b.Role {
	case program.Input:
		name = fmt.Sprint("in", b.Operand)
	case program.Output:
		name = fmt.Sprint("out", b.Operand)
	}
	row, col := fmt.Sprint(p.Row), fmt.Sprint(p.Col)
	for depth, move := range w.Moves {
		row, col = row+term(move.Row, depth), col+term(move.Col, depth)
	}
	return fmt.Sprintf("%s[%s, %s]", name, row, col)
}

func term(by, depth int) string {
	if by == 0 {
		return ""
	}
	return fmt.Sprintf("%+d%c", by, counterNames[depth])
}
