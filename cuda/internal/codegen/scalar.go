package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// What a thread may take for a whole member. Its slab must also leave room for a warp on each scheduler.
const (
	spareRegisters = 64 // for addresses, and for the compiler to hide latency with
	mostTiles      = 32
	longestCode    = 6000 // machine instructions, which are about 100 KB
	// longestUnrolledLoop is in operations.
	longestUnrolledLoop = 256
)

// scalarThreads make a block: two warps, since a multiprocessor holds at most 32 blocks.
const scalarThreads = 2 * Warp

// fuseScalar returns the kernel in which each thread has a member in its registers, or nil if a member is too large for that.
func fuseScalar(p *program.Program, sharedBytes int) *Fused {
	options := unroll.Options{LoopFlops: longestUnrolledLoop}
	if len(p.Member) == 0 || options.Length(p) > 2*longestCode {
		return nil
	}
	code := newThreadCode(unroll.Unroll(p, options))
	if code.length() > longestCode {
		return nil
	}
	staging, ordered := code.stage()
	f, registers := frame{p, p.Member, 1, scalarThreads, staging.slab}, code.mostLive()*p.Element.Bytes()/4+spareRegisters
	blocks := min(residentBlocks(sharedBytes, f.sharedBytes(), f.threads), blocksWithRegisters(registers, f.threads))
	if !ordered || len(staging.tiles) > mostTiles || registers > mostRegisters || blocks*f.threads < schedulers*Warp {
		return nil
	}
	s := scalarWriter{threadCode: code, staging: staging}
	return f.kernel(&s.writer, "scalar.cuh", blocks, s.body)
}

// A scalarWriter writes a thread's code.
type scalarWriter struct {
	threadCode
	staging
	writer
}

func (s *scalarWriter) body() {
	// Volatile, or the compiler would keep in a register what the code means to load again.
	s.line("[[maybe_unused]] volatile real* const slab = team.slab;")
	s.line("int status = 0;")
	declared := map[unroll.Entry]bool{}
	for _, in := range s.Instructions {
		if entry, isVariable := s.variable(in); isVariable && !declared[entry] {
			declared[entry] = true
			s.line("real %s = 0;", variableName(entry))
		}
	}
	s.loopBody(s.wholeCode())
	s.line("if (status != 0 && team.live) batch.fail(team.member, status);")
}

func variableName(e unroll.Entry) string { return fmt.Sprintf("t%d_%d_%d", e.Buffer, e.Row, e.Col) }

// loopBody writes what is between the ends of a loop, with the traffic of its tiles.
func (s *scalarWriter) loopBody(loop span) {
	inputs := slices.DeleteFunc(slices.Clone(s.tiles), func(t *tile) bool { return t.role != program.Input || t.loop != loop })
	if len(inputs) > 0 {
		s.line("crew.sync();")
		for _, t := range inputs {
			s.fetch(t)
		}
		s.line("await_fetches();")
		s.line("crew.sync();")
	}
	for at := loop.first + 1; at < loop.last; at++ {
		if in := s.Instructions[at]; in.Op == unroll.Loop {
			depth := len(s.loops[at]) - 1
			inner := s.loops[at][depth]
			s.loop(depth, in.Count, func() { s.loopBody(inner) })
			at = inner.last
			continue
		}
		s.line("%s;", s.statement(at))
		if t := s.of[at]; t != nil && t.role == program.Output && t.lastUse == at {
			s.store(t)
		}
	}
}

// turn returns the name of the counter of a tile's loop, and how far that counts.
func (s *scalarWriter) turn(t *tile) (string, int) {
	return fmt.Sprint("turn", t.depth-1), s.Instructions[t.loop.first].Count
}

func (s *scalarWriter) fetch(t *tile) {
	near, far := s.views(t)
	switch {
	case t.triangle > 0:
		s.line("fetch(crew, Part::Lower, %s, %s);", near, far)
	case t.turns == 1:
		s.line("fetch(crew, Part::Full, %s, %s);", near, far)
	default:
		turn, count := s.turn(t)
		s.line("if (%s %% %d == 0) fetch(crew, Part::Full, %s, %s, %d - %[1]s);", turn, t.turns, near, far, count)
	}
}

func (s *scalarWriter) store(t *tile) {
	near, far := s.views(t)
	if t.turns == 1 {
		s.line("flush(crew, %s, %s, 1);", far, near)
		return
	}
	turn, count := s.turn(t)
	s.line("if ((%s + 1) %% %d == 0 || %[1]s == %[3]d) flush(crew, %s, %s, %[1]s %% %[2]d + 1);", turn, t.turns, count-1, far, near)
}

// views returns a tile in shared and in global memory, with a row for each turn.
func (s *scalarWriter) views(t *tile) (near, far string) {
	w := s.Windows[t.window]
	b := s.Program.Buffers[w.Buffer]
	if n := t.triangle; n > 0 {
		return fmt.Sprintf("Packed<%d, %[1]d, 0, 0, 1, 0, 0, 1, %d>{crew.slab + %d}", n, s.slab, t.offset),
			fmt.Sprintf("View<%d, %[1]d, %[1]d, 1, %d>{buffer%d}", n, b.Size(), w.Buffer)
	}
	origin := fmt.Sprintf("buffer%d + (%d%s)", w.Buffer, t.start, moves(w.Moves, b.Cols))
	if t.turns > 1 {
		turn, _ := s.turn(t)
		origin += fmt.Sprintf(" - int(%s %% %d) * %d", turn, t.turns, t.move)
	}
	return fmt.Sprintf("View<%d, %d, %[2]d, 1, %d>{crew.slab + %d}", t.turns, t.size, s.slab, t.offset),
		fmt.Sprintf("View<%d, %d, %d, 1, %d>{%s}", t.turns, t.size, t.move, b.Size(), origin)
}

// place returns what an instruction loads or stores, as an lvalue.
func (s *scalarWriter) place(at int) string {
	in, t := s.Instructions[at], s.of[at]
	w, b := s.Windows[in.Place.Window], s.buffer(in.Place)
	switch entry, isVariable := s.variable(in); {
	case isVariable:
		return variableName(entry)
	case b.Shared:
		return fmt.Sprintf("buffer%d[%d%s]", w.Buffer, s.entry(at), moves(w.Moves, b.Cols))
	case isLocal(b):
		return fmt.Sprintf("slab[%d%s]", t.offset+s.entry(at), moves(w.Moves, b.Cols))
	case t.triangle > 0:
		return fmt.Sprintf("slab[%d]", t.offset+packedSize(entry.Row)+entry.Col)
	case t.turns > 1:
		turn, _ := s.turn(t)
		return fmt.Sprintf("slab[%d + %s %% %d * %d]", t.offset+s.entry(at)-t.start, turn, t.turns, t.size)
	default:
		return fmt.Sprintf("slab[%d]", t.offset+s.entry(at)-t.start)
	}
}

// expressions gives each operation on its arguments a, b and c.
var expressions = map[unroll.Op]string{
	unroll.Neg: "-$a", unroll.Abs: "fabs($a)", unroll.Sqrt: "sqrt($a)", unroll.Rsqrt: "inverse_root($a)", unroll.Root: "rounded_product($a, $b)",
	unroll.Exp: "exp($a)", unroll.Erfcx: "erfcx($a)", unroll.Binade: "binade($a)",
	unroll.Exponent: "exponent($a)", unroll.Mantissa: "mantissa($a)", unroll.Log: "scaled_log($a, $b)",
	unroll.Add: "$a + $b", unroll.Sub: "$a - $b", unroll.Mul: "rounded_product($a, $b)", unroll.Div: "$a / $b",
	unroll.Max: "greatest($a, $b)", unroll.Min: "least($a, $b)", unroll.Less: "$a < $b", unroll.LessEqual: "$a <= $b", unroll.Equal: "$a == $b",
	unroll.MulAdd: "fma($a, $b, $c)", unroll.MulSub: "fma(-$a, $b, $c)", unroll.Select: "$a ? $b : $c",
}

func (s *scalarWriter) statement(at int) string {
	switch in, v := s.Instructions[at], unroll.Value(at); in.Op {
	case unroll.Const:
		return fmt.Sprintf("[[maybe_unused]] const real %v = real(%s)", v, literal(in.Number))
	case unroll.Load:
		return fmt.Sprintf("const real %v = %s", v, s.place(at))
	case unroll.Store:
		return fmt.Sprintf("%s = %v", s.place(at), in.Args[0])
	case unroll.Draw:
		return fmt.Sprintf("const real %v = real(draw(batch.seed, draw_index(team), %d, %d))", v, in.Stream, in.Count)
	case unroll.Check:
		return fmt.Sprintf("require(status, %v <= real(%s), %d)", in.Args[0], literal(in.Number), uint8(in.Status))
	case unroll.Log:
		if power := s.Instructions[in.Args[1]]; power.Op == unroll.Const && power.Number == 0 {
			return fmt.Sprintf("const real %v = log(%v)", v, in.Args[0])
		}
		fallthrough
	default:
		expression, known := expressions[in.Op]
		if !known {
			panic("codegen: unknown operation " + in.Op.String())
		}
		arguments := strings.NewReplacer("$a", in.Args[0].String(), "$b", in.Args[1].String(), "$c", in.Args[2].String())
		return fmt.Sprintf("const auto %v = %s", v, arguments.Replace(expression))
	}
}
