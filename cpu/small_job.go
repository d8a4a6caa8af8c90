package cpu

import (
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/jit"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// soloFrame is the most bytes that a smallWorkspace holds, which is too few to be refused.
const soloFrame = 256 << 10

// A smallWorkspace is all the memory that a small job needs. Taking a whole one from the pool would take longer than the job.
type smallWorkspace[T program.Float] struct {
	machine interp.Machine[T]
	thread  jit.Thread[T]
}

// runSmallJob runs a job that is one thread's work and all machine code, and reports whether it was.
func (p *plan[T]) runSmallJob(form *jitForm[T], all team.Team, job *run.Job) (failed int, done bool) {
	if form == nil || !form.unhoisted || float64(job.Len())*p.tileWork > taskWork {
		return 0, false
	}
	s, _ := p.pool.smallWorkspaces.Get().(*smallWorkspace[T])
	if s == nil {
		s = new(smallWorkspace[T])
	}
	s.machine.Code, s.machine.Job, s.machine.Watch = p.code, job, all.Watch()
	code := form.codeFor(&s.machine)
	if done = code != nil && code.FrameBytes() <= soloFrame; done {
		s.thread.Start(code, &s.machine)
		failed = s.thread.Run(0, job.Len())
		s.thread.Finish(new(memory.Tally))
	}
	s.machine.Code, s.machine.Job = nil, nil
	p.pool.smallWorkspaces.Put(s)
	return failed, done
}
