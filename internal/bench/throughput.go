package bench

import (
	"context"
	"slices"

	"github.com/schur/schur/internal/bench/workload"
	"github.com/schur/schur/internal/program"
)

// MeasureThroughput adds to the report the ceilings of every setup, and a race between the setups on each task.
func (r *Report) MeasureThroughput(ctx context.Context, setups []Setup, tasks []workload.Task) error {
	for _, s := range setups {
		if s.Simulated || slices.ContainsFunc(r.Ceilings, func(c Ceiling) bool { return c.Conditions == s.conditions() }) {
			continue
		}
		c, err := r.Method.Ceiling(ctx, s)
		if err != nil {
			return err
		}
		r.Ceilings = append(r.Ceilings, c)
	}
	for _, task := range tasks {
		r.Method.Announce(task.String())
		results, err := r.Method.raceSetups(ctx, setups, task)
		if err != nil {
			return err
		}
		r.Throughput = append(r.Throughput, results...)
	}
	return nil
}

func (m Method) raceSetups(ctx context.Context, setups []Setup, task workload.Task) (_ []*Measurement, err error) {
	type batchKind struct {
		backend string
		element program.Element
	}
	problems := map[batchKind]*workload.Problem{}
	var entries []Entry
	for _, s := range setups {
		kind := batchKind{s.Backend, s.Element}
		if problems[kind] == nil {
			if problems[kind], err = m.FullBatch(ctx, task, s); err != nil {
				return nil, err
			}
		}
		entries = append(entries, s.Enter(problems[kind]))
	}
	return m.Race(ctx, entries...)
}
