package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// An attempt is the state of a call in progress.
type attempt[T program.Float] struct {
	members   Layout // of one scalar for each
	procedure *procedure
	route     *route
	job       Job
	expiring  []Storage // to be closed at the end: scratch, and what the outputs held before
	redone    int
	inPlace   bool          // is known beforehand to update a selection that it reads
	kept      *workspace[T] // nil until a call needs it
	lists
}

func (a *attempt[T]) emptied() attempt[T] {
	if a.kept != nil {
		a.kept.taken = 0
	}
	return attempt[T]{job: Job{Inputs: emptied(a.job.Inputs), Outputs: emptied(a.job.Outputs)}, expiring: emptied(a.expiring), kept: a.kept, lists: a.lists}
}

// Run performs the call, and ends it. If only some members fail, the error is a *BatchError and
// their outputs are NaN. After any other error the outputs mean nothing.
func (c *Call[T]) Run(ctx context.Context, routes Routes) error {
	defer c.recycle()
	if err := c.check(ctx); err != nil {
		return err
	}
	if err := c.runner.enter(); err != nil {
		return err
	}
	defer c.runner.leave()
	return c.perform(ctx, routes)
}

// perform does a checked call's work, on a backend that is held open.
func (c *Call[T]) perform(ctx context.Context, routes Routes) error {
	if err := c.prepare(ctx, routes); err != nil {
		return err
	}
	err := c.bind(ctx)
	if err == nil && c.members.Count > 0 {
		err = c.solve(ctx, routes)
	}
	return c.finish(err)
}

// prepare checks the operands, and chooses the route.
func (c *Call[T]) prepare(ctx context.Context, routes Routes) error {
	if err := cmp.Or(ctx.Err(), c.findProcedure(routes)); err != nil {
		return err
	}
	c.route = c.procedure.cheapest(c.members.Count)
	if c.Settings.CheckStructure {
		return c.checkStructure(ctx)
	}
	return nil
}

// finish hands over the results of work that ended with err.
func (c *Call[T]) finish(err error) error {
	if c.kept != nil && (err == nil || Completed(err)) { // only a call with a workspace has staged results
		err = cmp.Or(c.scatterOutputs(err != nil), err)
	}
	report(c.Chosen, c.route.path)
	report(c.Redone, c.redone)
	report(c.Settings.RedoneInto, c.redone)
	for _, old := range c.expiring {
		if closing := old.Close(); closing != nil {
			err = errors.Join(err, closing)
		}
	}
	return err
}

func report[V any](to *V, value V) {
	if to != nil {
		*to = value
	}
}

// check refuses what is wrong with this call in particular, and counts its members.
func (c *Call[T]) check(ctx context.Context) (err error) {
	switch into := c.Settings.ConditionInto.(type) {
	case nil:
	case *Batch[T]:
		c.Write(Out("condition", into))
	default:
		c.Refuse("the destination of WithCondition is not in the engine's precision")
	}
	c.members, err = countMembers(c.Inputs)
	switch {
	case c.refusal != nil || err != nil:
		return cmp.Or(c.refusal, err)
	case c.Status == nil:
		return ErrNoDestination
	case ctx == nil:
		return BadOperand("the context is nil")
	case c.members.Count > memory.Limit():
		return fmt.Errorf("a batch of %d members is %w", c.members.Count, ErrTooLarge)
	}
	return nil
}

// run runs a stage on the members, or on all for nil, and reports whether any failed.
func (c *Call[T]) run(ctx context.Context, routes Routes, stage stageKey, members []int) (bool, error) {
	plan, err := c.plan(routes, stage)
	if err != nil {
		return false, fmt.Errorf("%s: %w", c.name, err)
	}
	for _, member := range members {
		c.job.Status[member] = program.Solved
	}
	c.job.Members = members
	failed, err := plan.Run(ctx, &c.job)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", c.name, err)
	}
	return failed > 0, err
}
