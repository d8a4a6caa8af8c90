package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// An Output is a destination. It is left absent if the program does not write it.
type Output[T program.Float] struct {
	Name  string
	Batch *Batch[T]
}

// Close releases whatever the outputs hold on a device.
func Close[T program.Float](outputs []Output[T]) error {
	var err error
	for _, out := range outputs {
		err = errors.Join(err, out.Batch.Close())
	}
	return err
}

// Detach gives a copy of a result memory of its own.
func Detach[T program.Float](status *[]program.Status, outputs []Output[T]) {
	*status = slices.Clone(*status)
	for _, out := range outputs {
		*out.Batch = out.Batch.Clone()
	}
}

// bind gives the outputs their memory, by the rule of ownership in package engine, and fills in the job.
func (c *Call[T]) bind(ctx context.Context) error {
	device, err := c.device()
	if err != nil {
		return err
	}
	for i := range c.Inputs {
		in, err := c.gathered(ctx, &c.Inputs[i].Batch)
		if err != nil {
			return err
		}
		c.job.Inputs = append(c.job.Inputs, in)
	}
	renew := !c.Settings.Recycle && slices.ContainsFunc(c.Outputs, func(out Output[T]) bool { return c.reads(out.Batch) })
	for i, out := range c.Outputs {
		if !out.Batch.present && c.route.outputs[i].Role != program.Output { // as most optional results stay
			c.job.Outputs = append(c.job.Outputs, Memory{})
			continue
		}
		if out.Batch.selection != nil {
			room, err := c.staged(ctx, i, device)
			if err != nil {
				return err
			}
			c.job.Outputs = append(c.job.Outputs, room)
			continue
		}
		var next Batch[T]
		if buffer := &c.route.outputs[i]; buffer.Role == program.Output {
			layout := Layout{c.members.Count, buffer.Rows, buffer.Cols, c.members.Shared}
			if next, err = c.place(ctx, i, layout, device, renew); err != nil {
				return err
			}
		}
		if old := out.Batch; old.device != nil && old.device != next.device && !c.writes(old, i) {
			c.expiring = append(c.expiring, old.device) // it may hold an input, and so must outlast the job
		}
		*out.Batch = next
		c.job.Outputs = append(c.job.Outputs, next.memory())
	}
	if renew {
		*c.Status = nil
	}
	if cap(*c.Status) < c.members.Count && !memory.Fits(c.members.Count) {
		return fmt.Errorf("a batch of %d members is %w", c.members.Count, ErrTooLarge)
	}
	*c.Status = allSolved(*c.Status, c.members.Count, device != nil)
	c.job.Count, c.job.Status, c.job.Seed, c.job.First = c.members.Count, *c.Status, c.seed, c.Settings.FirstMember
	return nil
}

// place returns the memory for the i-th output: its own if that is free, else its spare, else new.
func (c *Call[T]) place(ctx context.Context, i int, layout Layout, device Device, renew bool) (Batch[T], error) {
	old := c.Outputs[i].Batch
	free := func(b *Batch[T]) bool { return !c.reads(b) && !c.writes(b, i) }
	if next, fits := old.reshaped(layout, device); fits && free(&next) && (!renew || !old.isAllocated()) {
		return next, nil
	}
	if !c.Settings.Recycle || device != nil {
		return allocate[T](ctx, layout, device)
	}
	spare := Batch[T]{host: old.spare}
	next, fits := spare.reshaped(layout, nil)
	var err error
	if !fits || !free(&next) {
		next, err = allocate[T](ctx, layout, nil)
	}
	if old.isAllocated() {
		next.spare = old.host
	}
	return next, err
}

// reads reports whether b overlaps an input.
func (c *Call[T]) reads(b *Batch[T]) bool {
	if len(b.host) > 0 || b.device != nil {
		for i := range c.Inputs {
			if b.overlaps(&c.Inputs[i].Batch) {
				return true
			}
		}
	}
	return false
}

// writes reports whether b overlaps one of the first outputs.
func (c *Call[T]) writes(b *Batch[T], first int) bool {
	return slices.ContainsFunc(c.Outputs[:first], func(out Output[T]) bool { return b.overlaps(out.Batch) })
}

// device returns where the results belong: on the backend if any input is, else nil.
func (c *Call[T]) device() (Device, error) {
	var device Device
	for i := range c.Inputs {
		switch home := c.Inputs[i].Batch.Home(); home {
		case nil:
		case c.runner.backend:
			device = home
		default:
			return nil, BadOperand("%s is in the memory of another engine", c.Inputs[i].Name)
		}
	}
	return device, nil
}
