// Package codegen writes the CUDA sources that NVRTC compiles: a fused kernel for a program,
// and the vendor route's module of step kernels. The device code itself is in package kernels.
package codegen

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/kernels"
)

// Headers returns the device code by file name.
func Headers() (map[string]string, error) {
	names, err := fs.Glob(kernels.Source, "*")
	headers := map[string]string{}
	for _, name := range names {
		text, failure := kernels.Source.ReadFile(name)
		headers[name], err = string(text), cmp.Or(err, failure)
	}
	return headers, err
}

// The names by which device code knows the program package's constants.
var (
	partNames = map[program.Part]string{
		program.Full: "Full", program.Lower: "Lower", program.ZeroAbove: "ZeroAbove", program.Mirror: "Mirror",
	}
	funcNames = map[program.Func]string{
		program.Neg: "Neg", program.Abs: "Abs", program.Sqrt: "Sqrt", program.Exp: "Exp", program.Log: "Log",
		program.Erfcx: "Erfcx", program.Binade: "Binade", program.Add: "Add", program.Sub: "Sub", program.Mul: "Mul",
		program.Div: "Div", program.Max: "Max", program.Min: "Min", program.Less: "Less", program.Equal: "Equal",
		program.MulAdd: "MulAdd", program.Select: "Select",
	}
	reductionNames = map[program.Reduction]string{
		program.Sum: "Sum", program.Dot: "Dot", program.SumLog: "SumLog", program.Multiply: "Multiply",
		program.Greatest: "Greatest", program.Least: "Least",
	}
)

// Supported returns an error if p has a step that the device code lacks.
func Supported(p *program.Program) (err error) {
	program.Walk(slices.Concat(p.Shared, p.Member), func(s *program.Step) {
		if s.Op > program.Loop || partNames[s.Part] == "" || funcNames[s.Func] == "" || reductionNames[s.Reduction] == "" {
			err = fmt.Errorf("no device code for the step %+v", *s)
		}
	})
	return err
}

// A writer builds a source line by line.
type writer struct {
	strings.Builder
	depth int
}

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(w, strings.Repeat("  ", w.depth)+format+"\n", args...)
}

// block writes a head and, in braces, what body writes.
func (w *writer) block(head string, body func()) {
	w.line("%s {", head)
	w.depth++
	body()
	w.depth--
	w.line("}")
}

// prelude defines what the device code takes for granted, and includes it.
func (w *writer) prelude(element program.Element, header string) {
	w.line("using real = %s;", map[program.Element]string{program.Float64: "double", program.Float32: "float"}[element])
	w.line("enum class Part { %s };", enumerators(partNames))
	w.line("enum class Func { %s };", enumerators(funcNames))
	w.line("enum class Reduction { %s };", enumerators(reductionNames))
	w.line("[[maybe_unused]] constexpr int kNotFinite = %d;", program.NotFinite)
	w.line("#include %q", header)
}

func enumerators[E ~uint8](names map[E]string) string {
	var list []string
	for _, value := range slices.Sorted(maps.Keys(names)) {
		list = append(list, fmt.Sprintf("%s = %d", names[value], uint8(value)))
	}
	return strings.Join(list, ", ")
}

// kernel writes an entry point whose parameters are words. It asks that so many blocks fit on a multiprocessor,
// which sets the budget of registers: left to guess one, the compiler spills to fit warps that could not be resident.
func (w *writer) kernel(name string, threads, blocks int, parameters []string, body func()) {
	w.block(fmt.Sprintf(`extern "C" __global__ void __launch_bounds__(%d, %d) %s(word %s)`,
		threads, blocks, name, strings.Join(parameters, ", word ")), body)
}

// Batch is the members of one launch, as in team.cuh.
type Batch struct{ Count, First, Indices, Seed, Origin, Verdicts int64 }

// Words returns the batch as the first arguments of a launch.
func (b Batch) Words() []int64 {
	return []int64{b.Count, b.First, b.Indices, b.Seed, b.Origin, b.Verdicts}
}

var batchParameters = []string{"count", "first", "indices", "seed", "origin", "verdicts"}

// Warp is the number of threads that run in step.
const Warp = 32

// CeilPowerOfTwo returns the least power of two that is at least n.
func CeilPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// Parts returns how many parts of the given size cover total.
func Parts(total, each int) int { return (total + each - 1) / each }
