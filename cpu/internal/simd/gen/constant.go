package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

// A resident is a constant that stays in its register throughout a kernel.
type resident struct {
	register vec
	from     operand.Mem
}

// withResidents writes body with its constants loaded only once, where there are registers
// to spare. Which they are is known only afterwards, so the loads stand behind it.
func (g *generator) withResidents(body func()) {
	if !g.avx512() {
		body()
		return
	}
	loads, start, end := g.label("constants"), g.label("start"), g.label("end")
	g.JMP(loads)
	g.Label(string(start))
	g.residents = []resident{}
	body()
	g.JMP(end)
	g.Label(string(loads))
	for _, r := range g.residents {
		typed(g, g.VBROADCASTSD, g.VBROADCASTSS)(r.from, r.register)
	}
	g.JMP(start)
	g.Label(string(end))
	g.residents = nil
}

func (g *generator) constant(x float64) vec {
	if math.Float64bits(x) == 0 {
		return g.zero()
	}
	from := g.numbers(x)
	if g.residents == nil {
		return g.splat(from)
	}
	if i := slices.IndexFunc(g.residents, func(r resident) bool { return r.from == from }); i >= 0 {
		return g.residents[i].register
	}
	g.residents = append(g.residents, resident{g.vector(), from})
	return g.constant(x)
}

// fixed is constant for an instruction's last operand. AVX2, with no registers to spare,
// reads that straight from memory.
func (g *generator) fixed(x float64) operand.Op {
	if g.avx512() {
		return g.constant(x)
	}
	return g.numbers(slices.Repeat([]float64{x}, g.lanes())...)
}

// writable returns x, or a copy if it is a resident.
func (g *generator) writable(x vec) vec {
	if slices.ContainsFunc(g.residents, func(r resident) bool { return r.register == x }) {
		return g.load(x)
	}
	return x
}

// numbers returns the address of read-only data, rounded to the element type.
func (g *generator) numbers(values ...float64) operand.Mem {
	key := fmt.Sprint(values)
	if _, known := g.data[key]; !known {
		if g.data == nil {
			g.data = map[string]operand.Mem{}
		}
		g.data[key] = g.StaticGlobal(fmt.Sprint("numbers", len(g.data)))
		g.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, x := range values {
			g.AppendDatum(typed[operand.Constant](g, operand.U64(math.Float64bits(x)), operand.U32(math.Float32bits(float32(x)))))
		}
	}
	return g.data[key]
}
