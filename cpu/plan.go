package cpu

import (
	"context"
	"fmt"

	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

type plan[T program.Float] struct {
	backend *backend
	pool    *pool[T]
	code    *interp.Code[T]
}

func compile[T program.Float](b *backend, pool *pool[T], p *program.Program) (run.Plan, error) {
	code := interp.Compile[T](p)
	if need := (code.SharedSize + code.MemberSize) * p.Element.Bytes(); need > memory.Limit() {
		return nil, fmt.Errorf("one member needs %.3g GB of workspace, which is %w", float64(need)/1e9, run.ErrTooLarge)
	}
	return &plan[T]{b, pool, code}, nil
}

func (p *plan[T]) Run(ctx context.Context, job *run.Job) (int, error) {
	all := team.Team{Size: p.backend.threads, Done: ctx.Done()}
	c := p.pool.take(all.Size)
	defer p.pool.give(c)
	c.shared = memory.Grown(c.shared, p.code.SharedSize)
	for _, w := range c.workers {
		w.own = memory.Grown(w.own, p.code.MemberSize)
		w.machine = interp.Machine[T]{Code: p.code, Job: job, Kernels: &w.plain, Team: all, Shared: c.shared, Own: w.own}
	}
	shared := c.workers[0].machine.RunShared()
	all.Each(job.Len(), func(thread, i int) {
		w, status := c.workers[thread], shared
		if status == program.Solved {
			status = w.machine.RunMember(job.Member(i))
		}
		if status != program.Solved {
			job.Status[job.Member(i)] = status
			w.failed++
		}
	})
	failed := 0
	for _, w := range c.workers {
		failed += w.failed
	}
	return failed, ctx.Err()
}
