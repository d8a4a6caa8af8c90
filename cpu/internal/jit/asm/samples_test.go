package asm_test

import (
	"fmt"
	"iter"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
)

func targets() iter.Seq2[string, asm.Target] {
	return func(yield func(string, asm.Target) bool) {
		for _, isa := range []*asm.ISA{asm.AVX512, asm.AVX2, asm.NEON} {
			for _, element := range []program.Element{program.Float64, program.Float32} {
				if !yield(fmt.Sprint(isa.Name, "-", element), asm.Target{ISA: isa, Element: element}) {
					return
				}
			}
		}
	}
}

// memberBytes is the size of a member in the samples.
const memberBytes = 40

// samples returns each operation in each way that it can be encoded: with the result in a register
// of its own or in each argument's, and with each argument in memory that may be.
func samples(t asm.Target) (all []asm.Instruction) {
	for op := range asm.Return {
		if op.Extended() && !t.Extended {
			continue
		}
		in := asm.Instruction{Op: op, Args: [3]asm.Register{1, 2, 3}, At: asm.Address{Pointer: asm.Frame, Offset: 128}}
		switch op {
		case asm.ShiftLeft, asm.ShiftRight:
			in.Shift = 11
		case asm.Splat, asm.Prefetch:
			in.At = asm.Address{Pointer: asm.Pointer{Base: 1}, Offset: 24}
		case asm.LoadLanes, asm.LoadBlocks, asm.StoreLanes, asm.StoreBlocks:
			in.At = asm.Address{Pointer: asm.Pointer{Base: 1, Stride: memberBytes}, Offset: 16}
		}
		variants := []asm.Instruction{in}
		for i := 1; i < op.Arity() && t.MemoryArguments && (i == 1 || op.Fused()); i++ {
			variants = append(variants, in)
			variants[i].Args[i] = asm.InMemory
		}
		for _, v := range variants {
			all = append(all, v)
			for _, arg := range v.Args[:op.Arity()] {
				if v.To = arg; arg != asm.InMemory && op.HasResult() {
					all = append(all, v)
				}
			}
		}
	}
	return all
}

// renamed returns the instruction with register r replaced by names[r].
func renamed(in asm.Instruction, names []int) asm.Instruction {
	in.To = asm.Register(names[in.To])
	for i, arg := range in.Args {
		if arg != asm.InMemory {
			in.Args[i] = asm.Register(names[arg])
		}
	}
	return in
}

func describe(in asm.Instruction) string {
	text := fmt.Sprint(in.Op, " ", in.Args[:in.Op.Arity()])
	if in.Op.HasResult() {
		text = fmt.Sprint(in.To, " = ", text)
	}
	return text
}
