package main

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A generator writes the kernels of one abi.Set.
type generator struct {
	*build.Context
	isa
	element program.Element

	table literal
	stubs []string
	data  map[string]operand.Mem

	// These belong to the kernel being written.
	args, frame reg.Register
	labels      int
	residents   []resident
	wait        reg.Register // the prefetcher's, if the kernel uses it
	asides      []func()     // rare paths, which stand after the return
}

func (g *generator) avx512() bool { return g.width == 64 }
func (g *generator) single() bool { return g.element == program.Float32 }
func (g *generator) size() int    { return g.element.Bytes() }
func (g *generator) lanes() int   { return g.width / g.size() }

func (g *generator) prefix() string { return fmt.Sprintf("%sFloat%d", g.name, 8*g.size()) }

// function writes a function, and enters it at the given place in the abi.Set.
func (g *generator) function(name, place, parameters string, body func()) {
	name = g.prefix() + name
	g.table.set(place, name)
	g.stubs = append(g.stubs, fmt.Sprintf("//go:noescape\nfunc %s(%s)\n", name, parameters))

	g.Function(name)
	g.Attributes(attr.NOSPLIT)
	g.SignatureExpr("func(" + withoutABI.Replace(parameters) + ")")
	g.labels, g.asides = 0, nil
	body()
	g.VZEROUPPER()
	g.RET()
	for _, write := range g.asides {
		write()
	}
}

// withoutABI spares avo from loading the package, since one pointer is like another.
var withoutABI = strings.NewReplacer("abi.Args", "byte", "abi.Frame", "byte")

// kernel writes an abi.Kernel.
func (g *generator) kernel(name, place string, body func()) {
	g.function(name, place, "args *abi.Args, frame *abi.Frame", func() {
		g.args, g.frame, g.wait = g.parameter("args"), g.parameter("frame"), nil
		body()
		g.stopPrefetching()
	})
}

func (g *generator) parameter(name string) reg.Register { return g.Load(g.Param(name), g.GP64()) }

// These exist for their layout.
var (
	args  abi.Args
	frame abi.Frame
)

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func (g *generator) arg(offset uintptr) operand.Mem   { return at(g.args, int(offset)) }
func (g *generator) state(offset uintptr) operand.Mem { return at(g.frame, int(offset)) }

func (g *generator) count(loop int) operand.Mem {
	return g.arg(unsafe.Offsetof(args.Count)).Offset(8 * loop)
}

func (g *generator) tail() operand.Mem { return g.arg(unsafe.Offsetof(args.Tail)) }

func (g *generator) field(i int, offset uintptr) operand.Mem {
	return g.arg(unsafe.Offsetof(args.Operands) + offset).Offset(i * int(unsafe.Sizeof(args.Operands[0])))
}

func (g *generator) stride(i, loop int) operand.Mem {
	return g.field(i, unsafe.Offsetof(args.Operands[0].Stride)).Offset(8 * loop)
}

// word copies a register or 8 bytes of memory to a new register.
func (g *generator) word(from operand.Op) reg.Register {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

// spilled copies a register to the stack.
func (g *generator) spilled(r reg.Register) operand.Mem {
	slot := g.AllocLocal(8)
	g.MOVQ(r, slot)
	return slot
}

// address returns where operand i starts.
func (g *generator) address(i int) reg.Register {
	bases, slot := g.word(g.state(unsafe.Offsetof(frame.Bases))), g.word(g.field(i, unsafe.Offsetof(args.Operands[0].Slot)))
	p := g.word(indexed(bases, slot, 8))
	g.ADDQ(g.field(i, unsafe.Offsetof(args.Operands[0].Offset)), p)
	return p
}

func (g *generator) label(purpose string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprint(purpose, g.labels))
}

// skipping writes body, and before it a conditional jump over it.
func (g *generator) skipping(jump func(operand.Op), body func()) {
	past := g.label("past")
	jump(past)
	body()
	g.Label(string(past))
}

// ifKeep writes code that runs only with Args.Keep.
func (g *generator) ifKeep(body func()) {
	g.CMPB(g.arg(unsafe.Offsetof(args.Keep)), operand.U8(0))
	g.skipping(g.JE, body)
}

// repeat runs body as many times as the counter says, at least once, and uses the counter up.
func (g *generator) repeat(counter operand.Op, body func()) {
	top := g.label("loop")
	g.Label(string(top))
	body()
	g.DECQ(counter)
	g.JNZ(top)
}

// times runs body count times, which may be none.
func (g *generator) times(count operand.Op, body func()) { g.countdown(g.word(count), body) }

// countdown is times for a counter that it may use up.
func (g *generator) countdown(counter reg.Register, body func()) {
	g.TESTQ(counter, counter)
	g.skipping(g.JZ, func() { g.repeat(counter, body) })
}

// whileLeft runs body for each whole step that the counter holds, and leaves the remainder in it.
func (g *generator) whileLeft(counter reg.Register, step int, body func()) {
	g.SUBQ(operand.U8(step), counter)
	g.skipping(g.JL, func() {
		top := g.label("loop")
		g.Label(string(top))
		body()
		g.SUBQ(operand.U8(step), counter)
		g.JGE(top)
	})
	g.ADDQ(operand.U8(step), counter)
}

// interleaved writes n independent runs of the same instructions, taking one from each in turn.
func (g *generator) interleaved(n int, write func(run int)) {
	file, _ := g.Result() // errors are reported at the end
	functions := file.Functions()
	f := functions[len(functions)-1]
	first := len(f.Nodes)
	for run := range n {
		write(run)
	}
	written := slices.Clone(f.Nodes[first:])
	for i, length := 0, len(written)/n; i < len(written); i++ {
		f.Nodes[first+i] = written[i%n*length+i/n]
	}
}

// outermost runs body Count[0] times, with the address of each of n operands. The
// loop's own state stays on the stack, which leaves the registers to the inner loops.
func (g *generator) outermost(n int, body func(starts []operand.Mem)) {
	starts := make([]operand.Mem, n)
	for i := range starts {
		starts[i] = g.spilled(g.address(i))
	}
	g.repeat(g.spilled(g.word(g.count(0))), func() {
		body(starts)
		for i, start := range starts {
			g.ADDQ(g.word(g.stride(i, 0)), start)
		}
	})
}

// cursors are pointers to the operands, in order.
type cursors []reg.Register

func cursorsFrom[Op operand.Op](g *generator, starts []Op) cursors {
	c := make(cursors, len(starts))
	for i, start := range starts {
		c[i] = g.word(start)
	}
	return c
}

// advance moves the cursors from the given operand on by their strides in a loop.
func (g *generator) advance(c cursors, from, loop int) {
	for i := from; i < len(c); i++ {
		g.ADDQ(g.stride(i, loop), c[i])
	}
}

// A fan addresses up to six evenly spaced places with three registers.
type fan struct {
	thirds   []reg.Register // to places 0 and 3
	gap      reg.Register
	fixedGap int // in place of gap
}

func (g *generator) fan(start, gap operand.Op, n int) fan { return g.fanAt(g.word(start), gap, n) }

// fanAt returns a fan that moves the given register when it is shifted.
func (g *generator) fanAt(start reg.Register, gap operand.Op, n int) fan {
	f := fan{thirds: []reg.Register{start}}
	if n > 1 {
		f.gap = g.word(gap)
	}
	if n > 3 {
		fourth := g.GP64()
		g.LEAQ(indexed(f.thirds[0], f.gap, 2), fourth)
		g.ADDQ(f.gap, fourth)
		f.thirds = append(f.thirds, fourth)
	}
	return f
}

func (f fan) at(i int) operand.Mem {
	if f.fixedGap > 0 {
		return at(f.thirds[0], i*f.fixedGap)
	}
	if i%3 == 0 {
		return at(f.thirds[i/3], 0)
	}
	return indexed(f.thirds[i/3], f.gap, uint8(i%3))
}

func (g *generator) shift(f fan, by operand.Op) {
	for _, p := range f.thirds {
		g.ADDQ(by, p)
	}
}
