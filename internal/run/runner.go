package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// A Runner performs calls on one backend. It is safe for concurrent use.
type Runner[T program.Float] struct {
	backend Backend
	cache   planCache
	open    sync.RWMutex // held for reading during a call
	closed  bool
	lists   sync.Pool // of *lists
}

// New returns a runner that owns the backend.
func New[T program.Float](backend Backend) *Runner[T] { return &Runner[T]{backend: backend} }

// Backend returns the backend.
func (r *Runner[T]) Backend() Backend { return r.backend }

// Name returns the backend's name, or "" if there is none.
func (r *Runner[T]) Name() string {
	if !r.hasBackend() {
		return ""
	}
	return r.backend.Name()
}

func (r *Runner[T]) hasBackend() bool { return r != nil && r.backend != nil }

// Close waits for calls in progress, and closes the backend.
func (r *Runner[T]) Close() error {
	if !r.hasBackend() {
		return nil
	}
	r.open.Lock()
	defer r.open.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	return r.backend.Close()
}

func (r *Runner[T]) enter() (leave func(), err error) {
	if !r.hasBackend() {
		return nil, ErrClosed
	}
	r.open.RLock()
	if r.closed {
		r.open.RUnlock()
		return nil, ErrClosed
	}
	return r.open.RUnlock, nil
}

// Run performs the call. If only some members fail, the error is a *BatchError and
// their outputs are NaN. After any other error the outputs mean nothing.
func (r *Runner[T]) Run(ctx context.Context, call *Call[T]) error {
	if ctx == nil {
		return BadOperand("the context is nil")
	}
	leave, err := r.enter()
	if err != nil {
		return err
	}
	defer leave()
	if err := ctx.Err(); err != nil {
		return err
	}
	a := attempt[T]{runner: r, call: call}
	if a.members, err = Measure(call.Inputs); err != nil {
		return err
	}
	if a.members.Count > memory.Limit() {
		return fmt.Errorf("a batch of %d members is %w", a.members.Count, ErrTooLarge)
	}
	a.key = call.key()
	if err := a.chooseRoute(); err != nil {
		return err
	}
	replaced, err := a.bind()
	if err == nil && a.members.Count > 0 {
		err = a.solve(ctx)
	}
	for _, old := range replaced {
		if closing := old.Close(); closing != nil {
			err = errors.Join(err, closing)
		}
	}
	return err
}

// An attempt is a call in progress.
type attempt[T program.Float] struct {
	runner  *Runner[T]
	call    *Call[T]
	members Layout
	key     planKey
	fast    *entry
	job     Job
}

func (a *attempt[T]) stage(number int, write Stage) *entry {
	key := a.key
	key.stage = number
	return a.runner.entry(a.call, key, write)
}

func (a *attempt[T]) chooseRoute() error {
	routes, forced := a.call.Routes, a.call.Settings.Path
	best, least := -1, math.Inf(1)
	for i, route := range routes {
		if len(routes) > 1 && forced != Auto && forced != route.Path {
			continue
		}
		a.key.route = i
		fast := a.stage(0, route.Stages[0])
		if cost := fast.program.Flops(a.members.Count); cost < least {
			best, least, a.fast = i, cost, fast
		}
	}
	if best < 0 {
		return BadOperand("%s has no path %v", a.call.Name, forced)
	}
	a.key.route = best
	if a.call.Chosen != nil {
		*a.call.Chosen = routes[best].Path
	}
	return nil
}

// device returns where the results belong: on the backend if any input is, else nil.
func (a *attempt[T]) device() (Device, error) {
	var device Device
	for _, in := range a.call.Inputs {
		if in.Batch.device == nil {
			continue
		}
		if device = in.Batch.device.Device(); device != a.runner.backend {
			return nil, BadOperand("%s is in the memory of another engine", in.Name)
		}
	}
	return device, nil
}

// bind sizes the outputs and fills in the job. It returns the outputs' former memory,
// which may hold inputs and so must last until the job is done.
func (a *attempt[T]) bind() (replaced []Batch[T], err error) {
	device, err := a.device()
	if err != nil {
		return nil, err
	}
	taken := make([]Batch[T], 0, len(a.call.Inputs)+len(a.call.Outputs))
	for _, in := range a.call.Inputs {
		taken, a.job.Inputs = append(taken, in.Batch), append(a.job.Inputs, in.Batch.memory())
	}
	for i, out := range a.call.Outputs {
		var next Batch[T]
		reused := false
		if buffer, written := a.fast.program.Output(i); written {
			layout := Layout{a.members.Count, buffer.Rows, buffer.Cols, a.members.Shared}
			next, reused = out.Batch.reshaped(layout, device)
			if reused = reused && !slices.ContainsFunc(taken, next.overlaps); !reused {
				if next, err = allocate[T](layout, device); err != nil {
					return replaced, err
				}
			}
		}
		if !reused && out.Batch.device != nil && !slices.ContainsFunc(taken[len(a.call.Inputs):], out.Batch.overlaps) {
			replaced = append(replaced, *out.Batch)
		}
		*out.Batch = next
		taken, a.job.Outputs = append(taken, next), append(a.job.Outputs, next.memory())
	}
	// The inherited statuses may be the very slice that is about to be cleared.
	if slices.ContainsFunc(a.call.Inherited, func(s program.Status) bool { return s != program.Solved }) {
		a.call.Inherited = slices.Clone(a.call.Inherited)
	} else {
		a.call.Inherited = nil
	}
	status := slices.Grow((*a.call.Status)[:0], a.members.Count)[:a.members.Count]
	clear(status)
	*a.call.Status = status
	a.job.Count, a.job.Status, a.job.Seed = a.members.Count, status, a.call.Seed
	return replaced, nil
}

// run runs a stage on the members, or on all for nil, and reports whether any failed.
func (a *attempt[T]) run(ctx context.Context, stage *entry, members []int) (bool, error) {
	plan, err := a.runner.plan(stage)
	if err != nil {
		return false, fmt.Errorf("%s: %w", a.call.Name, err)
	}
	for _, member := range members {
		a.job.Status[member] = program.Solved
	}
	a.job.Members = members
	failed, err := plan.Run(ctx, &a.job)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", a.call.Name, err)
	}
	return failed > 0, err
}
