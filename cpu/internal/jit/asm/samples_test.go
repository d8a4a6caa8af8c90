package asm_test

import (
	"fmt"
	"iter"

	. "github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
)

func targets() iter.Seq2[string, Target] {
	return func(yield func(string, Target) bool) {
		for _, isa := range []*ISA{AVX512, AVX2, NEON} {
			for _, element := range []program.Element{program.Float64, program.Float32} {
				if !yield(fmt.Sprint(isa.Name, "-", element), Target{isa, element}) {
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
func samples(t Target) (all []Instruction) {
	for op := range Return {
		if op.Extended() && !t.Extended {
			continue
		}
		in := Instruction{Op: op, Args: [3]Register{1, 2, 3}, At: Address{Frame, 128}}
		switch op {
		case ShiftLeft, ShiftRight:
			in.Shift = 11
		case Splat, Prefetch:
			in.At = Address{Pointer{Base: 1}, 24}
		case LoadLanes, LoadBlocks, StoreLanes, StoreBlocks:
			in.At = Address{Pointer{Base: 1, Stride: memberBytes}, 16}
		}
		variants := []Instruction{in}
		for i := 1; i < op.Arity() && t.MemoryArguments && (i == 1 || op.Fused()); i++ {
			variants = append(variants, in)
			variants[i].Args[i] = InMemory
		}
		for _, v := range variants {
			all = append(all, v)
			for _, arg := range v.Args[:op.Arity()] {
				if v.To = arg; arg != InMemory && op.HasResult() {
					all = append(all, v)
				}
			}
		}
	}
	return all
}

// renamed returns the instruction with register r replaced by names[r].
func renamed(in Instruction, names []int) Instruction {
	in.To = Register(names[in.To])
	for i, arg := range in.Args {
		if arg != InMemory {
			in.Args[i] = Register(names[arg])
		}
	}
	return in
}

func describe(in Instruction) string {
	text := fmt.Sprint(in.Op, " ", in.Args[:in.Op.Arity()])
	if in.Op.HasResult() {
		text = fmt.Sprint(in.To, " = ", text)
	}
	return text
}
