package cpu

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/schur/schur/cpu/internal/jit"
	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/simd"
)

// An instructionSet is what the backend has to use the processor's vectors with.
type instructionSet struct {
	isa   simd.ISA      // without kernels for NEON and for portable code
	jit   *jit.Compiler // nil if there is no machine code at run time
	noJIT error         // and why
}

// compilers holds the compiler for each instruction set, which is made on first use.
var compilers = map[string]func() (*jit.Compiler, error){
	asm.AVX512.Name: compilerFor(asm.AVX512), asm.AVX2.Name: compilerFor(asm.AVX2), asm.NEON.Name: compilerFor(asm.NEON),
}

func compilerFor(isa *asm.ISA) func() (*jit.Compiler, error) {
	return sync.OnceValues(func() (*jit.Compiler, error) { return jit.NewCompiler(isa) })
}

func chooseInstructionSet(forced, jitSetting string) (instructionSet, error) {
	set := instructionSet{isa: simd.ISA{Name: "unavailable"}}
	if jitSetting != "" && jitSetting != "0" && jitSetting != "1" {
		return set, fmt.Errorf("SCHUR_JIT is %q, but may only be 0 or 1", jitSetting)
	}
	var names []string
	noJIT := errors.New("it needs AVX2, AVX-512 or NEON")
	for _, isa := range simd.All() {
		if names = append(names, isa.Name); isa.Name != cmp.Or(forced, isa.Name) {
			continue
		}
		if noJIT = errors.New("SCHUR_JIT is 0"); jitSetting != "0" {
			set.jit, noJIT = compilers[isa.Name]()
		}
		if set.jit != nil || isa.Sets[0] != nil {
			return instructionSet{isa, set.jit, noJIT}, nil
		}
		if forced != "" {
			return set, fmt.Errorf("SCHUR_CPU is %q, which needs machine code at run time, but %w", forced, noJIT)
		}
	}
	if cmp.Or(forced, "portable") == "portable" {
		return instructionSet{isa: simd.ISA{Name: "portable"}, noJIT: noJIT}, nil
	}
	return set, fmt.Errorf("SCHUR_CPU is %q, but this machine has only %s", forced, strings.Join(append(names, "portable"), ", "))
}

// SmallMembers says what runs those, for the command's doctor.
func (b *backend) SmallMembers() string {
	if b.jit != nil {
		return b.isa.Name + " machine code, made at run time"
	}
	kernels := "portable code"
	if b.isa.Sets[0] != nil {
		kernels = b.isa.Name + " lanes"
	}
	return fmt.Sprintf("%s; no machine code at run time, since %v", kernels, cmp.Or(b.refusal, b.noJIT))
}
