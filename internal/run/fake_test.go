package run_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A device is the gonum backend with a memory of its own, and counts of what it is asked for.
type device struct {
	run.Backend
	compiled, live atomic.Int64
	moved          atomic.Int64 // bytes, to or from or within the device
	refuse         func(*program.Program) error
}

func newDevice() *device { return &device{Backend: cpu.Gonum()} }

func (d *device) Compile(p *program.Program) (run.Plan, error) {
	d.compiled.Add(1)
	if d.refuse != nil && d.refuse(p) != nil {
		return nil, d.refuse(p)
	}
	plan, err := d.Backend.Compile(p)
	return devicePlan{plan}, err
}

func (d *device) Allocate(bytes int) (run.Storage, error) {
	d.live.Add(1)
	return &storage{device: d, data: make([]byte, bytes)}, nil
}

type devicePlan struct{ run.Plan }

func (p devicePlan) Run(ctx context.Context, job *run.Job) (int, error) {
	onHost := *job
	onHost.Inputs, onHost.Outputs = slices.Clone(job.Inputs), slices.Clone(job.Outputs)
	for _, operands := range [][]run.Memory{onHost.Inputs, onHost.Outputs} {
		for i := range operands {
			if s, resident := operands[i].Device.(*storage); resident && s.closed {
				return 0, errFreed
			} else if resident {
				operands[i] = run.Memory{Host: s.data}
			}
		}
	}
	return p.Plan.Run(ctx, &onHost)
}

var errFreed = errors.New("used after Close")

type storage struct {
	device *device
	data   []byte
	closed bool
}

func (s *storage) Device() run.Device       { return s.device }
func (s *storage) Len() int                 { return len(s.data) }
func (s *storage) Upload(from []byte) error { return s.move(s.data, from) }
func (s *storage) Download(to []byte) error { return s.move(to, s.data) }

func (s *storage) Gather(from run.Listed) error {
	return s.eachMember(from, func(own, larger []byte) { copy(own, larger) })
}

func (s *storage) Scatter(to run.Listed) error {
	return s.eachMember(to, func(own, larger []byte) { copy(larger, own) })
}

func (s *storage) eachMember(list run.Listed, move func(own, larger []byte)) error {
	larger, size := list.Storage.(*storage), list.Entries*list.Element.Bytes()
	if s.closed || larger.closed {
		return errFreed
	}
	for i, member := range list.Members {
		move(s.data[i*size:][:size], larger.data[member*size:][:size])
	}
	s.device.moved.Add(int64(size * len(list.Members)))
	return nil
}

func (s *storage) move(to, from []byte) error {
	if s.closed {
		return errFreed
	}
	s.device.moved.Add(int64(copy(to, from)))
	return nil
}

func (s *storage) Close() error {
	if !s.closed {
		s.closed = true
		s.device.live.Add(-1)
	}
	return nil
}
