package cpu

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/jit"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/unroll"
)

// mostCodes bounds the codes that a form keeps. The oldest goes.
const mostCodes = 8

// A jitForm is a program, and the machine code that has been made of it so far.
type jitForm[T program.Float] struct {
	jitCost
	program   *program.Program
	unhoisted bool
	compiler  *jit.Compiler
	lanes     int
	entries   func() []unroll.Entry // of its patterns

	latest atomic.Pointer[jitCode] // which small calls find without the lock
	sync.Mutex
	codes   []*jitCode
	pattern pattern // of the job in hand
}

// A jitCode serves the shared operands that have one pattern, or with an empty one all of them.
type jitCode struct {
	*jit.Code // nil if the code turned out too long, or the system refused it
	pattern   pattern
	oneVector bool
}

func (f *jitForm[T]) init(b *backend, p *program.Program, unhoisted bool) {
	f.jitCost, f.program, f.unhoisted = estimate(b, p), p, unhoisted
	f.compiler, f.lanes = b.jit, b.jit.Bytes/p.Element.Bytes()
	f.entries = sync.OnceValue(func() []unroll.Entry { return patternedEntries(p, unrolling) })
}

// codeFor returns the code for the machine's job, or nil if there can be none. Only a batch that
// repays a compilation by itself has its pattern read, since the next may bring another.
func (f *jitForm[T]) codeFor(m *interp.Machine[T]) *jit.Code {
	oneVector, patterned := m.Job.Len() <= f.lanes, f.repays(m.Job.Count)
	if c := f.latest.Load(); c != nil && c.oneVector == oneVector && len(c.pattern) == 0 && !patterned {
		return c.Code
	}
	f.Lock()
	defer f.Unlock()
	if f.pattern = f.pattern[:0]; patterned {
		f.pattern = appendPattern(f.pattern, m, f.entries())
	}
	i := slices.IndexFunc(f.codes, func(c *jitCode) bool { return c.oneVector == oneVector && slices.Equal(c.pattern, f.pattern) })
	if i < 0 {
		f.codes = slices.Delete(f.codes, 0, max(0, len(f.codes)+1-mostCodes))
		i, f.codes = len(f.codes), append(f.codes, &jitCode{f.compile(m.Code.Strides, oneVector), slices.Clone(f.pattern), oneVector})
	}
	f.latest.Store(f.codes[i])
	return f.codes[i].Code
}

func (f *jitForm[T]) compile(strides jit.Strides, oneVector bool) *jit.Code {
	if !f.worthUnrolling(f.pattern) {
		return nil
	}
	options := unrolling
	if len(f.pattern) > 0 {
		options.Known = f.pattern.known(f.entries())
	}
	source := unroll.Unroll(f.program, options)
	if source == nil || !f.worthRunning(source) {
		return nil
	}
	code, _ := f.compiler.Compile(source, strides, oneVector) // the other routes take over from any refusal
	return code
}

// takeUndecided returns a job of the members for which a folded zero met a NaN or an infinity, or nil if there are none.
func takeUndecided(job *run.Job) *run.Job {
	if !job.Any(unroll.Undecided) {
		return nil
	}
	var members []int
	for i := range job.Len() {
		if member := job.Member(i); job.Status[member] == unroll.Undecided {
			members, job.Status[member] = append(members, member), program.Solved
		}
	}
	if members == nil {
		return nil
	}
	rest := *job
	rest.Members = members
	return &rest
}
