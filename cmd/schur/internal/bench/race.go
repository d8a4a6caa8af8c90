package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/workload"
)

// A Runner is code that can be timed on a problem.
type Runner interface {
	// Time solves the problem that many times, and returns how long that took.
	Time(ctx context.Context, repeats int) (time.Duration, error)
	// Answer returns and erases the results of the checked members.
	Answer() (workload.Answer, error)
	Close() error
}

// A Contender is a runner, and what the report says of it.
type Contender struct {
	Runner
	Problem *workload.Problem
	Name    string
	Element program.Element
	Threads int
	Note    string
	// Transfers says that its times include copying to and from a GPU.
	Transfers bool
	// Heap says that its memory is all in this process's Go heap, and so can be measured.
	Heap bool
	// Untimed says that its times mean nothing. Its answer is still checked.
	Untimed bool
}

// An Entry sets up a contender.
type Entry func(context.Context) (Contender, error)

// Race warms up each contender, and then times them in turn, round after round, so that a change
// in the machine's speed falls on all alike. Every run's answer is checked, and a wrong one is an error.
func (m Method) Race(ctx context.Context, entries ...Entry) (results []*Measurement, err error) {
	var field []*racer
	defer func() {
		for _, r := range field {
			err = errors.Join(err, r.Close())
		}
	}()
	for _, enter := range entries {
		c, err := enter(ctx)
		if err != nil {
			return nil, err
		}
		r := newRacer(c)
		field, results = append(field, r), append(results, r.result)
		if err := r.warmUp(ctx); err != nil {
			return nil, err
		}
	}
	runtime.GC() // now, rather than during a sample
	for round := range m.Rounds {
		for i := range field {
			r := field[(round+i)%len(field)]
			if r.Untimed || m.Patience > 0 && r.spent > m.Patience {
				continue
			}
			if err := r.sample(ctx, m.Sample); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

type racer struct {
	Contender
	result *Measurement
	spent  time.Duration
}

func newRacer(c Contender) *racer {
	p, count, size := c.Problem, float64(c.Problem.Count), float64(c.Element.Bytes())
	m := &Measurement{
		Operation: p.Name, Size: p.Size, Contender: c.Name, Conditions: Conditions{c.Element.String(), c.Threads},
		Count: p.Count, Repeats: 1, Flops: p.Flops() / count, Bytes: p.Bytes(c.Element) / count, Note: c.Note,
	}
	if c.Transfers {
		_, own := p.Entries()
		m.Uploaded, m.Downloaded = own*size, p.ResultEntries()*size
	}
	return &racer{Contender: c, result: m}
}

// warmUp pays for compiling, allocating and first touches.
func (r *racer) warmUp(ctx context.Context) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := r.Time(ctx, 1)
	runtime.ReadMemStats(&after)
	if r.Heap {
		r.result.Memory = int(after.TotalAlloc - before.TotalAlloc)
	}
	return r.check(ctx, err)
}

// sample adds a sample. For the first, it raises the repeats until they take the least time.
func (r *racer) sample(ctx context.Context, least time.Duration) error {
	for m := r.result; ; {
		elapsed, err := r.Time(ctx, m.Repeats)
		if err := r.check(ctx, err); err != nil {
			return err
		}
		if elapsed > least || m.Timed() {
			r.spent += elapsed
			m.add(elapsed.Seconds() / float64(m.Repeats*m.Count))
			return nil
		}
		const margin, fastestGrowth = 1.25, 100
		growth := min(margin*float64(least+1)/float64(elapsed), fastestGrowth)
		m.Repeats = 1 + int(growth*float64(m.Repeats))
	}
}

// check compares the answer of a run with the reference, unless the run itself failed.
func (r *racer) check(ctx context.Context, err error) error {
	var answer workload.Answer
	var distance float64
	if err == nil {
		answer, err = r.Answer()
	}
	if err == nil {
		distance, err = r.Problem.Check(ctx, answer, r.Element)
	}
	if err != nil {
		return fmt.Errorf("%v, %s, %v: %w", r.Problem.Task, r.Name, r.Element, err)
	}
	r.result.Error = max(r.result.Error, distance)
	return nil
}
