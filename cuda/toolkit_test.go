package cuda

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/native"
	"github.com/schur/schur/cuda/internal/nvrtc"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/testkit/workload"
)

// These tests need NVIDIA's libraries, but no GPU.

// sharedBytesOf is the most shared memory that a block may have, on each architecture that we compile for.
var sharedBytesOf = map[int]int{80: 163 << 10, 90: 227 << 10, 120: 99 << 10}

func realToolkit(t *testing.T) toolkit {
	t.Helper()
	found, err := native.OpenToolkit(13, 12)
	need(t, "toolkit", err == nil && simulator == nil)
	bound, err := bind(found)
	require.NoError(t, err, "every symbol must resolve")
	return bound
}

func TestToolkitHasEverySymbol(t *testing.T) {
	libraries := realToolkit(t).libraries
	for _, identify := range []func() (string, string){libraries.BLAS, libraries.Solver} {
		version, file := identify()
		assert.Regexp(t, `^1[1-3]\.\d+\.\d+$`, version)
		assert.FileExists(t, file)
	}
}

// recorder is gonum, and keeps the programs.
type recorder struct {
	run.Backend
	programs []*program.Program
}

func (r *recorder) Compile(p *program.Program) (run.Plan, error) {
	r.programs = append(r.programs, p)
	return r.Backend.Compile(p)
}

// mainPrograms returns the programs of the main operations. Their operands are zero, so they go through every stage.
func mainPrograms[T engine.Float](t *testing.T, n int, careful bool) []*program.Program {
	r, ctx := &recorder{Backend: cpu.Gonum()}, t.Context()
	eng := engine.New[T](r)
	zeros := func(rows, cols int) engine.Batch[T] { return engine.Matrices(make([]T, 2*rows*cols), 2, rows, cols) }
	half, m := zeros(n/2, n/2), min(n/2, 8)
	for _, err := range []error{
		eng.Solve(ctx, new(engine.Solution[T]), zeros(n, n), zeros(n, 1)),
		eng.Cholesky(ctx, new(engine.Cholesky[T]), zeros(n, n)),
		eng.Complement(ctx, new(engine.Result[T]), engine.Partitioned[T]{A: half, B: half, D: half}),
		eng.Woodbury(ctx, new(engine.Solution[T]), engine.LowRankSum[T]{ZDiag: zeros(8*n, 1), U: zeros(8*n, m)}, zeros(8*n, 1)),
	} {
		require.True(t, run.Completed(err), err)
	}
	return slices.DeleteFunc(r.programs, func(p *program.Program) bool { return p.Careful != careful })
}

// benchmarkPrograms returns the programs of rows of the benchmark.
func benchmarkPrograms(t *testing.T, rows ...string) []*program.Program {
	tasks, err := workload.Tasks(rows...)
	require.NoError(t, err)
	var programs []*program.Program
	for _, task := range tasks {
		p, err := task.Generate(t.Context(), 2)
		require.NoError(t, err)
		r := &recorder{Backend: cpu.Gonum()}
		solver, err := p.Bind(r, program.Float64, false)
		require.NoError(t, err)
		require.NoError(t, errors.Join(solver.Run(t.Context()), solver.Close()))
		programs = append(programs, r.programs...)
	}
	return programs
}

func TestWhoTakesAMember(t *testing.T) {
	for row, want := range map[string]int{
		"solve:11": 1, "update:8x4": 1, "filter:6x3": 1, "solve:16": 2, "solve:32": 8, "solve:64": 32, "solve:128": 128,
	} {
		assert.Equal(t, want, codegen.FuseMember(benchmarkPrograms(t, row)[0], sharedBytesOf[90]).Team, row)
	}
}

// everyStep is a program with each primitive, in a loop or not, and shared steps too.
func everyStep(element program.Element, n int) *program.Program {
	signature := program.Signature{Element: element, Outputs: []string{"out"}, Inputs: []program.Operand{
		{Name: "a", Rows: n, Cols: n}, {Name: "shared", Rows: n, Cols: n, Shared: true},
	}}
	return program.Build("every-step", signature, func(b *program.Builder) {
		a := b.Matrix("a")
		x := b.Matrix("shared").AsSymmetric().Cholesky().Solve(a.LU().Solve(b.Normal(n, n)))
		b.Loop(3, func(i program.Span) { x.AddProduct(a.Cols(i), a.Rows(i).Exp().Erfcx().Sqrt().PowerOfTwo()) })
		least := x.Diagonal().Smallest(2)
		b.Output("out", x.Distances(a, b.Const(2)).Scattered(least, a.Gather(least)))
	})
}

// compiles requires that a source compiles without a warning, and keeps all its variables in registers.
func compiles(t *testing.T, compiler *nvrtc.Compiler, source string, arch int) {
	options := append(nvrtc.Options(arch), "--ptxas-options=-v")
	if compiler.Version >= "12.9" { // or with a driver, code from its cache would come without the assembler's log
		options = append(options, "--no-cache")
	}
	cubin, log, err := compiler.Compile(source, options)
	require.NoError(t, err)
	assert.Equal(t, "\x7fELF", string(cubin[:4]))
	assert.NotContains(t, log, "warning")
	frames := regexp.MustCompile(`\d+ bytes stack frame.*`).FindAllString(log, -1)
	require.NotEmpty(t, frames, log)
	for _, frame := range frames {
		assert.Equal(t, "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads", frame)
	}
}

func TestToolkitCompilesWithoutSpills(t *testing.T) {
	compiler := realToolkit(t).compiler
	// Sizes that reach each kind of team: a thread, part of a warp, a warp and a block.
	var programs []*program.Program
	for _, n := range []int{4, 13, 32, 96} {
		programs = append(programs, mainPrograms[float64](t, n, false)...)
	}
	programs = slices.Concat(programs, mainPrograms[float32](t, 16, false), mainPrograms[float32](t, 24, false), mainPrograms[float64](t, 8, true),
		// Longer programs, some with shared steps, and the largest that a thread takes.
		benchmarkPrograms(t, "emax", "filter:4x2", "filter:6x3", "gp:16x1", "update:8x4", "solve:11", "solve:16", "solve:64"),
		[]*program.Program{everyStep(program.Float64, 6), everyStep(program.Float32, 40)})

	for arch, sharedBytes := range sharedBytesOf {
		if _, err := compiler.Target(arch); err != nil {
			require.Less(t, compiler.Version, "12.8", err)
			t.Log(err)
			continue
		}
		sources := map[string]string{"stepwise-float64": codegen.Stepwise(program.Float64), "stepwise-float32": codegen.Stepwise(program.Float32)}
		for i, p := range programs {
			name := fmt.Sprintf("%d-%s-%v", i, p.Name, p.Element)
			member := codegen.FuseMember(p, sharedBytes)
			require.NotNil(t, member, "%s must fit on sm_%d", name, arch)
			sources[name] = member.Source
			if shared := codegen.FuseShared(p); shared != nil {
				sources[name+"-shared"] = shared.Source
			}
		}
		for name, source := range sources {
			t.Run(fmt.Sprintf("sm_%d/%s", arch, name), func(t *testing.T) {
				t.Parallel()
				compiles(t, compiler, source, arch)
			})
		}
	}
}
