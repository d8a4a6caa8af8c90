package bench

import (
	"context"
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/workload"
)

// MeasureThroughput adds to the report the ceilings of every setup, and a race between the setups on each task.
func (r *Report) MeasureThroughput(ctx context.Context, setups []Setup, tasks []workload.Task) error {
	var hardware []Setup
	for _, s := range setups {
		if !s.Simulated && !slices.ContainsFunc(hardware, func(h Setup) bool { return h.conditions() == s.conditions() }) {
			hardware, r.Ceilings = append(hardware, s), append(r.Ceilings, Ceiling{Conditions: s.conditions()})
		}
	}
	// On a shared host, one moment may not show what the hardware can do, so the ceilings are tried throughout.
	const tasksBetween = 8
	for some := range slices.Chunk(tasks, tasksBetween) {
		if err := r.raiseCeilings(ctx, hardware); err != nil {
			return err
		}
		for _, task := range some {
			r.Method.Announce(task.String())
			results, err := r.Method.raceSetups(ctx, setups, task)
			if err != nil {
				return err
			}
			r.Throughput = append(r.Throughput, results...)
		}
	}
	return r.raiseCeilings(ctx, hardware)
}

func (r *Report) raiseCeilings(ctx context.Context, hardware []Setup) error {
	for i, s := range hardware {
		if err := r.Method.raise(ctx, &r.Ceilings[i], s); err != nil {
			return err
		}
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
