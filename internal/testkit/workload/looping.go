package workload

import (
	"context"
	"errors"
	"sync"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/loop"
)

// Looping returns a solver that runs the operation's Loop over the members, which the threads share.
func (p *Problem) Looping(threads int) Solver {
	l := &looping{problem: p}
	for range min(threads, p.Count) {
		l.threads = append(l.threads, p.Loop(p.N, p.M))
	}
	for _, r := range p.Results {
		r.Data = make([]float64, p.Count*r.Rows*r.Cols)
		l.results = append(l.results, r)
	}
	return l
}

type looping struct {
	problem *Problem
	threads []loop.Body
	results []Array
}

func (l *looping) Run(ctx context.Context) error {
	var all sync.WaitGroup
	count, errs := l.problem.Count, make([]error, len(l.threads))
	for i, body := range l.threads {
		all.Go(func() { errs[i] = l.between(body, i*count/len(errs), (i+1)*count/len(errs)) })
	}
	all.Wait()
	return errors.Join(append(errs, ctx.Err())...)
}

func (l *looping) between(body loop.Body, first, end int) error {
	in, out := make([][]float64, len(l.problem.Operands)), make([][]float64, len(l.results))
	for member := first; member < end; member++ {
		for i := range in {
			in[i] = l.problem.Operands[i].At(member)
		}
		for i := range out {
			out[i] = l.results[i].At(member)
		}
		if !body(in, out) {
			return errors.New("the gonum loop met a matrix that is not positive definite")
		}
	}
	return nil
}

func (l *looping) Answer() (Answer, error) {
	answer := Answer{}
	for _, r := range l.results {
		for _, member := range l.problem.Checked {
			answer[r.Name] = take(answer[r.Name], r.At(member))
		}
	}
	return answer, nil
}

func (l *looping) Path() engine.Path { return engine.Auto }
func (l *looping) Close() error      { return nil }
