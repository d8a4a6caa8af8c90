package cpu

import (
	"bytes"
	"context"
	"math"
	"runtime"
	"runtime/pprof"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

func withJIT(t *testing.T, options ...Option) *backend {
	b := New(options...).(*backend)
	if b.jit == nil {
		t.Skip(b.SmallMembers())
	}
	return b
}

// codes returns the machine code that a plan has made.
func codes(p run.Plan) []*jitCode {
	forms := p.(*plan[float32]).jit
	return slices.Concat(forms.unhoisted.codes, forms.hoisted.codes)
}

func mustRun(t *testing.T, p run.Plan, job *run.Job) (failed int) {
	failed, err := p.Run(t.Context(), job)
	require.NoError(t, err)
	return failed
}

func cubing(t *testing.T, b *backend, n int) (run.Plan, func(count int) *run.Job) {
	plan := compiled(t, b, program.Operand{Rows: n, Cols: n}, func(b *program.Builder) {
		a := b.Matrix("a")
		b.Output("a", a.Times(a).Times(a).Add(b.Const(2).Square()))
	})
	return plan, func(count int) *run.Job { return jobOf(count, filled(count, n*n, 1).Data, filled(count, n*n, 0).Data) }
}

func TestAWarmCallOnOneMemberAllocatesNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector empties pools at random")
	}
	plan, batch := cubing(t, withJIT(t, WithThreads(64)), 4)
	job, ctx := batch(1), t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = plan.Run(ctx, job) }))
	assert.Equal(t, filled(4, 4, 20).Data, memory.Numbers[float32](job.Outputs[0].Host))
}

func TestOnlyALargeBatchPaysForLongCode(t *testing.T) {
	plan, batch := cubing(t, withJIT(t), 14)
	for range 3 {
		mustRun(t, plan, batch(8))
	}
	assert.Empty(t, codes(plan))
	mustRun(t, plan, batch(2000))
	require.Len(t, codes(plan), 1)
	assert.NotNil(t, codes(plan)[0].Code)
}

// transition returns a function that multiplies many vectors by a shared 2×2 matrix. The last vector is given.
func transition(t *testing.T) (run.Plan, func(f, last []float32) ([]float32, program.Status)) {
	const count = 5000
	inputs := []program.Operand{{Name: "x", Rows: 2, Cols: 1}, {Name: "f", Rows: 2, Cols: 2, Shared: true}}
	plan, err := withJIT(t).Compile(program.Build("test", program.Signature{Element: program.Float32, Inputs: inputs, Outputs: []string{"y"}},
		func(b *program.Builder) {
			y := b.Matrix("f").Times(b.Matrix("x"))
			y.Rows(program.At(0)).RequireAtMost(100, program.Inaccurate)
			b.OutputUnchecked("y", y)
		}))
	require.NoError(t, err)
	return plan, func(f, last []float32) ([]float32, program.Status) {
		y := make([]float32, 2*count)
		job := jobOf(count, append(make([]float32, 2*count-2), last...), y)
		job.Inputs = append(job.Inputs, run.Memory{Host: memory.Bytes(f)})
		failed := mustRun(t, plan, job)
		require.Len(t, slices.DeleteFunc(slices.Clone(job.Status), func(s program.Status) bool { return s == program.Solved }), failed)
		return y[2*count-2:], job.Status[count-1]
	}
}

func TestCodeIsKeptForEachPatternOfZerosAndOnes(t *testing.T) {
	plan, times := transition(t)
	for _, c := range []struct {
		f, want []float32
		codes   int
	}{
		{[]float32{0, 1, 2, -1}, []float32{5, 1}, 1},
		{[]float32{0, 1, 7, -1}, []float32{5, 16}, 1},
		{[]float32{1, 0, 7, -1}, []float32{3, 16}, 2},
		{[]float32{0, 1, 4, -1}, []float32{5, 7}, 2},
	} {
		got, _ := times(c.f, []float32{3, 5})
		assert.Equal(t, c.want, got)
		assert.Len(t, codes(plan), c.codes)
	}
	for k := range 3 * 3 * 3 {
		times([]float32{float32(k % 3), float32(k / 3 % 3), float32(k / 9), 5}, []float32{3, 5})
	}
	assert.Len(t, codes(plan), mostCodes)
}

func TestAFoldedZeroHidesNoNaN(t *testing.T) {
	_, times := transition(t)
	for _, x := range []float64{math.NaN(), math.Inf(1)} {
		_, status := times([]float32{0, 1, 0, 1}, []float32{float32(x), 5})
		assert.Equal(t, program.Inaccurate, status)
	}
	// Here the infinity is an answer, so the member is solved after all.
	got, status := times([]float32{-1, 0, 0, 1}, []float32{float32(math.Inf(1)), 5})
	assert.Equal(t, program.Solved, status)
	assert.True(t, math.IsInf(float64(got[0]), -1) && math.IsNaN(float64(got[1])), "%v", got)
}

// stepwise copies a long series a step at a time, and fails a member at its first entry above 1.
func stepwise(t *testing.T, b *backend, steps int) run.Plan {
	return compiled(t, b, program.Operand{Rows: steps, Cols: 1}, func(b *program.Builder) {
		out := b.Result("a", steps, 1)
		b.Loop(steps, func(i program.Span) {
			x := b.Matrix("a").Rows(i)
			x.RequireAtMost(1, program.Inaccurate)
			out.Rows(i).Set(x)
		})
	})
}

func TestALoopEndsOnceEveryLaneHasFailed(t *testing.T) {
	const steps, count = 5000, 3
	for _, name := range []string{"jit", "lanes"} {
		plan := stepwise(t, New(Families[name]).(*backend), steps)
		in, out := filled(count, steps, 1).Data, make([]float32, count*steps)
		in[10], in[steps+20] = 2, 2
		require.Equal(t, 2, mustRun(t, plan, jobOf(count, in, out)), name)
		assert.Equal(t, steps, countOf(out[2*steps:], 1), "%s: the sound member goes to the end", name)

		clear(out)
		in[2*steps+30] = 2
		require.Equal(t, 3, mustRun(t, plan, jobOf(count, in, out)), name)
		assert.Less(t, countOf(out, 1), count*40, name)
	}
}

func TestALongLoopInMachineCodeIsCancelledMidway(t *testing.T) {
	const steps = 1 << 16 // few enough for a small job, which starts without a look at the context
	plan, out := stepwise(t, withJIT(t, Families["jit"]), steps), make([]float32, steps)
	_, err := plan.Run(cancelled(t), jobOf(1, filled(1, steps, 1).Data, out))
	require.ErrorIs(t, err, context.Canceled)
	require.NotNil(t, codes(plan)[0].Code)
	assert.Positive(t, countOf(out, 1))
	assert.Less(t, countOf(out, 1), steps/4)
}

func TestCodeGoesWithItsPlan(t *testing.T) {
	b := withJIT(t)
	settled := func(most int) bool {
		for range 2000 {
			if runtime.GC(); executable.Mapped() <= most {
				return true
			}
			time.Sleep(time.Millisecond)
		}
		return false
	}
	before := executable.Mapped()
	var plans []run.Plan
	for executable.Mapped() < before+100_000 {
		plan, batch := cubing(t, b, 6)
		mustRun(t, plan, batch(1))
		mustRun(t, plan, batch(5000))
		plans = append(plans, plan)
	}
	runtime.KeepAlive(plans)
	assert.True(t, settled(before), "%d bytes are mapped, and were %d", executable.Mapped(), before)
}

// The profiler's signals, and the collector's, arrive at addresses that Go does not know.
func TestMachineCodeBearsTheProfilerAndTheCollector(t *testing.T) {
	plan, batch := cubing(t, withJIT(t, Families["jit"]), 8)
	job, done := batch(2000), make(chan struct{})
	if pprof.StartCPUProfile(new(bytes.Buffer)) == nil { // else the whole test run is being profiled
		defer pprof.StopCPUProfile()
	}
	go func() {
		defer close(done)
		for range 6 {
			runtime.GC()
			time.Sleep(50 * time.Millisecond)
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		out := memory.Numbers[float32](job.Outputs[0].Host)
		clear(out)
		for range 5 {
			mustRun(t, plan, job)
		}
		require.Equal(t, len(out), countOf(out, 68))
	}
}

func TestASettingTurnsMachineCodeOff(t *testing.T) {
	withJIT(t)
	t.Setenv("SCHUR_JIT", "0")
	b := New().(*backend)
	assert.Regexp(t, `^(avx\w+ lanes|portable code); .* since SCHUR_JIT is 0$`, b.SmallMembers())
	requireWorkingWithoutJIT(t, b)

	t.Setenv("SCHUR_JIT", "maybe")
	_, err := New().Compile(nil)
	assert.EqualError(t, err, `SCHUR_JIT is "maybe", but may only be 0 or 1`)
}

func requireWorkingWithoutJIT(t *testing.T, b *backend) {
	p, batch := cubing(t, b, 4)
	job := batch(100)
	mustRun(t, p, job)
	require.Equal(t, filled(100, 16, 20).Data, memory.Numbers[float32](job.Outputs[0].Host))
	require.True(t, b.jit == nil || codes(p)[0].Code == nil)
}

func TestTheNameSaysNEONOnARM(t *testing.T) {
	assert.Equal(t, runtime.GOARCH == "arm64", withJIT(t).Name() == "cpu (neon)")
}

func TestALongLoopIsCompiledOnlyIfZerosShortenIt(t *testing.T) {
	const n, count = 56, 16
	inputs := []program.Operand{{Name: "x", Rows: n, Cols: n}, {Name: "f", Rows: n, Cols: n, Shared: true}}
	plan, err := withJIT(t, Families["jit"]).Compile(program.Build("test", program.Signature{Element: program.Float32, Inputs: inputs, Outputs: []string{"y"}},
		func(b *program.Builder) {
			x := b.Matrix("x").Clone()
			b.Loop(n+10, func(program.Span) { x.Set(b.Matrix("f").Times(x)) })
			b.Output("y", x)
		}))
	require.NoError(t, err)
	shift := filled(n, n, 0)
	for i := range n {
		shift.Set(i, (i+1)%n, 1)
	}
	for i, f := range []grid{shift, filled(n, n, 1.0/n)} {
		y := make([]float32, count*n*n)
		job := jobOf(count, filled(count, n*n, 3).Data, y)
		job.Inputs = append(job.Inputs, run.Memory{Host: memory.Bytes(f.Data)})
		mustRun(t, plan, job)
		assert.InDelta(t, 3, y[len(y)-1], 0.01)
		assert.Equal(t, i == 0, codes(plan)[i].Code != nil)
		if runtime.GOARCH == "arm64" {
			break // portable code would take long under an emulator
		}
	}
}
