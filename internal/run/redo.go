package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// lists is the memory that a redo needs for each member, kept so that the next allocates none.
type lists struct {
	flagged, waiting, requesting []int
	verdicts                     []program.Status
}

func (c *Call[T]) solve(ctx context.Context, routes Routes) error {
	failed, err := c.run(ctx, routes, stageKey{}, nil)
	if err != nil {
		return err
	}
	if !failed {
		markUnwritten(c.job.Status)
		return nil
	}
	if err := c.reserveLists(); err != nil {
		return err
	}
	if err := c.redo(ctx, routes); err != nil {
		return err
	}
	if countFailed(c.job.Status) == 0 {
		return nil
	}
	c.listFailed()
	status := c.job.Status
	c.inherit(status)
	c.verdicts = append(c.verdicts[:0], status...)
	c.job.Status = c.verdicts
	if _, err := c.run(ctx, routes, stageKey{number: eraseStage}, c.flagged); err != nil {
		return err
	}
	return c.failure(status)
}

// failure marks the outputs with the statuses, and returns their [BatchError].
func (c *Call[T]) failure(status []program.Status) error {
	reasons := slices.Clone(status)
	for _, out := range c.Outputs {
		if out.Batch.present {
			out.Batch.reasons = reasons
		}
	}
	return Failed(status)
}

// reserveLists refuses a call whose flagged members are too many to list, here and in a [BatchError].
func (c *Call[T]) reserveLists() error {
	const bytesPerFlagged, bytesPerMember = 48, 2
	flagged := countFailed(c.job.Status)
	if !memory.Fits(flagged*bytesPerFlagged + len(c.job.Status)*bytesPerMember) {
		return fmt.Errorf("%s: the list of %d members that failed or must be redone is %w", c.name, flagged, ErrTooLarge)
	}
	c.flagged = slices.Grow(c.flagged[:0], flagged)
	return nil
}

func (c *Call[T]) listFailed() {
	c.flagged = c.flagged[:0]
	for member := range failedMembers(c.job.Status) {
		c.flagged = append(c.flagged, member)
	}
}

// inherit gives a member whose input is the NaN of an earlier failure the reason for that.
func (c *Call[T]) inherit(status []program.Status) {
	for i := range c.Inputs {
		in := &c.Inputs[i].Batch
		if in.reasons == nil || c.Inputs[i].Is(Observations|Stacked) {
			continue
		}
		for _, member := range c.flagged {
			if reason := in.reason(member); status[member] == program.NotFinite && reason != program.Solved {
				status[member] = reason
			}
		}
	}
}

// redo takes the flagged members whose input is sound through the careful stages.
func (c *Call[T]) redo(ctx context.Context, routes Routes) error {
	if err := c.screenFlagged(ctx, routes); err != nil {
		return err
	}
	c.redone = len(c.flagged) + len(c.waiting)
	for stage := range c.route.stages {
		if stage == c.route.resume && len(c.waiting) > 0 {
			c.flagged, c.waiting = append(c.flagged, c.waiting...), c.waiting[:0]
			slices.Sort(c.flagged)
		}
		if err := c.runRigorously(ctx, routes, stageKey{number: stage}); err != nil {
			return err
		}
	}
	for level := 1; level < program.ElementOf[T]().JitterLevels(); level++ {
		for _, stage := range c.route.retried {
			if err := c.runRigorously(ctx, routes, stageKey{number: stage, jitter: level}); err != nil {
				return err
			}
		}
	}
	return nil
}

// screenFlagged leaves listed the members whose input is sound: as waiting if they must resume at a later stage.
func (c *Call[T]) screenFlagged(ctx context.Context, routes Routes) error {
	status := c.job.Status
	c.listFailed()
	c.verdicts, c.waiting = append(c.verdicts[:0], status...), c.waiting[:0]
	if _, err := c.run(ctx, routes, stageKey{number: screenStage}, c.flagged); err != nil {
		return err
	}
	sound := c.flagged[:0]
	for _, member := range c.flagged {
		switch status[member] {
		case program.Solved:
			status[member], sound = c.verdicts[member], append(sound, member)
		case program.Inaccurate:
			c.waiting = append(c.waiting, member)
		}
	}
	c.flagged = sound
	return nil
}

// runRigorously runs a stage on the flagged members, unless it is the first, which they have been
// through. Then it runs it again for those that request more rigour, and leaves flagged only those that still fail.
func (c *Call[T]) runRigorously(ctx context.Context, routes Routes, stage stageKey) error {
	if stage != (stageKey{}) {
		if err := c.runIfItFits(ctx, routes, stage, c.flagged); err != nil {
			return err
		}
	}
	for stage.rigour = program.RankTests; stage.rigour <= program.Orthogonal; stage.rigour++ {
		c.requesting = c.requesting[:0]
		for _, member := range c.flagged {
			if c.job.Status[member] == stage.rigour.Request() {
				c.requesting = append(c.requesting, member)
			}
		}
		if err := c.runIfItFits(ctx, routes, stage, c.requesting); err != nil {
			return err
		}
	}
	c.flagged = slices.DeleteFunc(c.flagged, func(member int) bool { return c.job.Status[member] == program.Solved })
	return nil
}

// runIfItFits runs a careful stage on the members, if there are any. They are Inaccurate if it is too large for memory.
func (c *Call[T]) runIfItFits(ctx context.Context, routes Routes, stage stageKey, members []int) error {
	if len(members) == 0 {
		return nil
	}
	_, err := c.run(ctx, routes, stage, members)
	if !errors.Is(err, ErrTooLarge) {
		return err
	}
	for _, member := range members {
		c.job.Status[member] = program.Inaccurate
	}
	return nil
}
