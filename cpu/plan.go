package cpu

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/jit"
	"github.com/schur/schur/cpu/internal/lanes"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A family is a way to use vectors. Tests force each in turn.
type family int

const (
	fasterFamily family = iota
	jitFamily           // wherever it can run
	lanesFamily         // likewise
	blockedFamily
)

// Tuning, in floating-point operations or the time that as many take.
const (
	stepOverhead = 2e3   // of a step on one member
	taskWork     = 2e6   // the least that is worth handing to a thread
	largeMember  = 100e6 // enough for threads to share well
)

type plan[T program.Float] struct {
	backend  *backend
	pool     *pool[T]
	set      *abi.Set // nil for portable code
	code     *interp.Code[T]
	jit      *jitProgram[T] // nil without machine code
	flops    float64        // for one member
	steps    float64
	tileWork float64 // for one member of a tile

	// These are made on first use.
	lanes   func() *lanes.Program[T]    // nil if they cannot run the program
	streams func() ([]abi.Stream, bool) // of one member, and whether those are all
}

func compile[T program.Float](b *backend, pool *pool[T], source *program.Program) (run.Plan, error) {
	p := &plan[T]{backend: b, pool: pool, set: b.isa.Sets[source.Element], code: interp.Compile[T](source)}
	if need := (p.code.SharedSize + p.code.MemberSize) * source.Element.Bytes(); need > memory.Limit() {
		return nil, fmt.Errorf("one member needs %.3g GB of workspace, which is %w", float64(need)/1e9, run.ErrTooLarge)
	}
	p.flops, p.steps = program.Flops(source.Member), stepsRun(source.Member)
	// Moving a number in or out costs about as much as a dozen operations on it.
	p.tileWork = p.flops + 12*(source.Bytes(1)-source.Bytes(0))/float64(source.Element.Bytes())
	p.streams = sync.OnceValues(func() ([]abi.Stream, bool) { return abi.Streams(source, 1) })
	p.lanes = sync.OnceValue(func() *lanes.Program[T] { return lanes.Prepare(p.set, p.code) })
	if b.jit != nil && (b.family == fasterFamily || b.family == jitFamily) {
		p.jit = newJITProgram(b, p.code)
	}
	return p, nil
}

func stepsRun(steps []program.Step) float64 {
	n := float64(len(steps))
	for _, s := range steps {
		n += float64(s.Count) * stepsRun(s.Body)
	}
	return n
}

// memberWork estimates the time for a member taken alone, where small steps waste most of a vector.
func (p *plan[T]) memberWork() float64 { return 2*p.flops + stepOverhead*p.steps }

// useLanes depends on the size of the batch and not on how much of it is to be redone,
// so that a member's bits do not depend on its neighbours.
func (p *plan[T]) useLanes(count int) bool {
	if p.set == nil || p.backend.family == blockedFamily || uint64(count) > math.MaxUint32 {
		return false
	}
	occupied := (count + p.set.Lanes - 1) / p.set.Lanes * p.set.Lanes
	return (p.backend.family == lanesFamily || float64(occupied)*p.flops < float64(count)*p.memberWork()) && p.lanes() != nil
}

func (p *plan[T]) Run(ctx context.Context, job *run.Job) (int, error) {
	form := p.jit.formFor(job.Count)
	failed, err := p.runAs(ctx, form, job)
	if form == nil || failed == 0 || err != nil {
		return failed, err
	}
	rest := takeUndecided(job)
	if rest == nil {
		return failed, nil
	}
	more, err := p.runAs(ctx, nil, rest)
	return failed - rest.Len() + more, err
}

// runAs runs a job as machine code of the given form or, if that is nil, on the kernels.
func (p *plan[T]) runAs(ctx context.Context, form *jitForm[T], job *run.Job) (int, error) {
	all := team.Team{Size: p.backend.threads, Done: ctx.Done()}
	if job.Serial {
		all.Size = 1
	}
	if failed, done := p.runSmallJob(form, all, job); done {
		return failed, ctx.Err()
	}
	c := p.pool.take()
	if c == nil {
		c = newWorkspace[T](p.backend.threads, p.set, p.backend.jit)
	}
	shortage := p.run(c, all, form, job)
	failed := c.finish()
	p.pool.give(c)
	if shortage != nil && ctx.Err() == nil {
		return 0, fmt.Errorf("the workspace needs %w, which is %w", shortage, run.ErrTooLarge)
	}
	return failed, ctx.Err()
}

func (p *plan[T]) run(c *workspace[T], all team.Team, form *jitForm[T], job *run.Job) (shortage error) {
	defer memory.Catch(&shortage)
	c.shared = memory.GrownUnless(all.Done, c.shared, p.code.SharedSize)
	c.cooperate(all)
	for _, w := range c.workers {
		w.machine = interp.Machine[T]{Code: p.code, Job: job, Kernels: w.kernels, Sampler: w.sampler, Watch: all.Watch(), Shared: c.shared}
		w.plain.Watch = all.Watch()
	}

	switch code, status := prepare(&c.workers[0].machine, form); {
	case status != program.Solved:
		for i := range job.Len() {
			c.workers[0].fail(job.Member(i), status)
		}
	case code != nil:
		p.runMachineCode(c, all, job, code)
	case p.useLanes(job.Count):
		p.runTiles(c, all, job)
	default:
		p.runMembers(c, all, job)
	}
	return nil
}

// prepare finds the job's machine code, if there is any, and runs the shared steps unless that does them itself.
func prepare[T program.Float](m *interp.Machine[T], form *jitForm[T]) (code *jit.Code, status program.Status) {
	if form != nil && form.unhoisted {
		code = form.codeFor(m)
	}
	if code == nil {
		status = m.RunShared()
	}
	if form != nil && !form.unhoisted && status == program.Solved && !m.Watch.Stop(0) {
		code = form.codeFor(m)
	}
	return code, status
}

func (w *worker[T]) fail(member int, status program.Status) {
	w.machine.Job.Status[member] = status
	w.failed++
}

// share hands the team consecutive members, in multiples of unit, each of which takes the given work.
func (c *workspace[T]) share(t team.Team, members, unit int, work float64, start func(*worker[T]), do func(w *worker[T], first, end int)) {
	size := unit * (1 + int(taskWork/(work*float64(unit)+1)))
	t.Each((members+size-1)/size, func(thread, task int) {
		w := c.workers[thread]
		if !w.started {
			w.started = true
			start(w)
		}
		do(w, task*size, min(members, (task+1)*size))
	})
}

func (p *plan[T]) runMachineCode(c *workspace[T], t team.Team, job *run.Job, code *jit.Code) {
	c.share(t, job.Len(), code.Members(), p.tileWork,
		func(w *worker[T]) { w.jit.Start(code, &w.machine) },
		func(w *worker[T], first, end int) { w.failed += w.jit.Run(first, end) })
}

func (p *plan[T]) runTiles(c *workspace[T], t team.Team, job *run.Job) {
	code := p.lanes().For(job.Count)
	c.share(t, job.Len(), code.Members(), p.tileWork,
		func(w *worker[T]) { w.tiles.Start(code, &w.machine) },
		func(w *worker[T], first, end int) { w.failed += w.tiles.Run(first, end) })
}

// runMembers gives threads whole members, unless those are few and large.
func (p *plan[T]) runMembers(c *workspace[T], t team.Team, job *run.Job) {
	fitting := c.fitting(job.Len(), p.code.MemberSize)
	uneven := job.Len()%t.Size != 0 && job.Len() < 4*t.Size && p.flops > largeMember
	if p.set != nil && (job.Len() == 1 || uneven || fitting < min(job.Len(), t.Size)) {
		t.Size = 1
	} else {
		c.cooperate(t.AtMost(1))
	}
	c.share(t.AtMost(fitting), job.Len(), 1, p.memberWork(), func(w *worker[T]) {
		w.own = memory.GrownUnless(t.Done, w.own, p.code.MemberSize)
		w.machine.Own = w.own
	}, func(w *worker[T], first, end int) {
		for i := first; i < end; i++ {
			if w.blocked != nil && job.Members == nil && !job.Cached {
				streams, all := p.streams()
				w.blocked.PrefetchNext(&w.machine, i, streams, all)
			}
			if status := w.machine.RunMember(job.Member(i)); status != program.Solved {
				w.fail(job.Member(i), status)
			}
		}
	})
}
