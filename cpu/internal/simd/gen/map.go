package main

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A quick function is bound by its loads and stores.
const (
	quickOps = 3
	slowOps  = 14
)

// A function computes a vector from its operands, which it may overwrite.
type function struct {
	name      string
	operands  int
	ops       int // that could run in the same time
	apply     func(x []vec) vec
	residents bool // it repays keeping its constants in registers, and they fit
	atOnce    int  // vectors to work on at once, if one leaves the processor waiting
}

func (g *generator) functions() []function {
	unary := func(name string, f func(vec) vec) function {
		return function{name: name, operands: 1, ops: quickOps, apply: func(x []vec) vec { return f(x[0]) }}
	}
	binary := func(name string, f func(a, b vec) vec) function {
		return function{name: name, operands: 2, ops: quickOps, apply: func(x []vec) vec { return f(x[0], x[1]) }}
	}
	ternary := func(name string, f func(a, b, c vec) vec) function {
		return function{name: name, operands: 3, ops: quickOps, apply: func(x []vec) vec { return f(x[0], x[1], x[2]) }}
	}
	arithmetic := func(name string, f func(vec, source) vec) function {
		return binary(name, func(a, b vec) vec { return f(a, b) })
	}
	truth := func(name string, p predicate) function {
		return binary(name, func(a, b vec) vec { return g.choose(g.compare(p, a, b), g.constant(1), g.zero()) })
	}
	slow := func(f function) function {
		f.ops, f.residents = slowOps, true
		return f
	}
	exp := slow(binary("Exp", func(a, b vec) vec { return g.exp(g.sub(a, b)) }))
	if !g.avx512() { // the polynomial is twice as long
		exp.atOnce = 3
	}
	erfcx := unary("Erfcx", g.erfcx)
	erfcx.ops = 2 * slowOps
	return []function{
		program.Neg:    unary("Neg", g.neg),
		program.Abs:    unary("Abs", g.abs),
		program.Sqrt:   slow(unary("Sqrt", g.sqrt)),
		program.Exp:    exp,
		program.Log:    slow(unary("Log", g.log)),
		program.Erfcx:  erfcx,
		program.Binade: unary("Binade", func(a vec) vec { return g.and(a, g.fixed(math.Inf(1))) }),
		program.Add:    arithmetic("Add", g.add),
		program.Sub:    arithmetic("Sub", g.sub),
		program.Mul:    arithmetic("Mul", g.mul),
		program.Div:    slow(arithmetic("Div", g.div)),
		program.Max:    binary("Max", g.greater),
		program.Min:    binary("Min", g.lesser),
		program.Less:   truth("Less", less),
		program.Equal:  truth("Equal", equal),
		program.MulAdd: ternary("MulAdd", func(a, b, c vec) vec { return g.addProduct(c, a, b) }),
		program.Select: ternary("Select", func(a, b, c vec) vec { return g.choose(g.compare(notEqual, a, g.zero()), b, c) }),
	}
}

func (g *generator) mapKernels() {
	g.mapVariants("Copy", function{name: "Copy", operands: 1, ops: quickOps, apply: func(x []vec) vec { return x[0] }})
	for id, f := range g.functions() {
		g.mapVariants(fmt.Sprint("Map ", id), f)
	}
}

// mapVariants writes a kernel for each choice of operands that are splats.
func (g *generator) mapVariants(place string, f function) {
	for splats := range 1 << f.operands {
		name := f.name
		for i := range f.operands {
			name += wayNames[splats>>i&1]
		}
		g.kernel(name, fmt.Sprint(place, " ", splats), func() {
			g.startPrefetching()
			if f.residents {
				g.withResidents(func() { g.mapLoops(f, splats) })
			} else {
				g.mapLoops(f, splats)
			}
		})
	}
}

var wayNames = [...]string{abi.Vector: "V", abi.Splat: "S", abi.AcrossGroups: "A"}

func (g *generator) mapLoops(f function, splats int) {
	operands := func(c cursors, load func(operand.Mem) vec) []vec {
		x := make([]vec, f.operands)
		for i := range x {
			if splats>>i&1 == abi.Splat {
				x[i] = g.splat(at(c[1+i], 0))
			} else {
				x[i] = load(at(c[1+i], 0))
			}
		}
		return x
	}
	turn := func(c cursors, vectors int) {
		x, results := make([][]vec, vectors), make([]vec, vectors)
		for i := range x {
			x[i] = operands(c, func(from operand.Mem) vec { return g.load(from) })
			g.advance(c, 1, 2)
		}
		g.interleaved(vectors, func(i int) { results[i] = f.apply(x[i]) })
		for _, result := range results {
			g.store(at(c[0], 0), result)
			g.advance(c[:1], 0, 2)
		}
		g.prefetchBeside(vectors * f.ops)
	}
	g.outermost(1+f.operands, func(starts []operand.Mem) {
		rows, length := cursorsFrom(g, starts), g.word(g.count(2))
		g.repeat(g.spilled(g.word(g.count(1))), func() {
			c, left := cursorsFrom(g, rows), g.word(length)
			if f.atOnce > 1 {
				g.whileLeft(left, f.atOnce, func() { turn(c, f.atOnce) })
			}
			g.countdown(left, func() { turn(c, 1) })
			g.ifTail(func(part mask) {
				g.storePart(part, at(c[0], 0), f.apply(operands(c, func(from operand.Mem) vec { return g.loadPart(part, from) })))
			})
			g.advance(rows, 0, 1)
			g.ADDQ(g.arg(unsafe.Offsetof(args.Grow)), length)
		})
	})
}

func (g *generator) ifTail(body func(part mask)) {
	g.CMPQ(g.tail(), operand.U8(0))
	g.skipping(g.JE, func() { body(g.tailMask()) })
}
