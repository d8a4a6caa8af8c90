package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An execution is a job in progress: the shared steps once, and then the members in chunks.
type execution struct {
	*plan
	job       *run.Job
	addresses []driver.Ptr // of the shared buffers
	reserved  []driver.Ptr
	failed    int
}

func (e *execution) run(ctx context.Context) error {
	defer func() {
		for _, block := range e.reserved {
			e.backend.resident.Put(block)
		}
	}()
	if err := cmp.Or(e.checkStorage(), e.backend.modules.bound(e.backend.limits.modules)); err != nil || e.job.Len() == 0 {
		return err
	}
	if err := e.placeShared(); err != nil {
		return err
	}
	if len(e.shared.steps) > 0 {
		if err := e.pipeline(ctx, &e.shared, 1, 1); err != nil {
			return err
		}
	}
	if e.failed > 0 || len(e.member.steps) == 0 {
		return nil
	}
	return e.pipeline(ctx, &e.member, e.job.Len(), e.chunkSize())
}

// memory returns where the job has an input or an output.
func (e *execution) memory(b program.Buffer) (host []byte, resident *storage) {
	operands := e.job.Inputs
	if b.Role == program.Output {
		operands = e.job.Outputs
	}
	resident, _ = operands[b.Operand].Device.(*storage)
	return operands[b.Operand].Host, resident
}

func (e *execution) checkStorage() error {
	for _, b := range e.program.Buffers {
		if b.Role != program.Input && b.Role != program.Output {
			continue
		}
		if _, resident := e.memory(b); resident != nil && resident.closed.Load() {
			return errStorageClosed
		}
	}
	return nil
}

func (e *execution) reserve(elements int) (driver.Ptr, error) {
	block, err := e.backend.reserve(e.bytes(elements))
	e.reserved = append(e.reserved, block)
	return block, err
}

// placeShared finds room for the shared buffers, and uploads those that are on the host.
func (e *execution) placeShared() error {
	e.addresses = make([]driver.Ptr, len(e.program.Buffers))
	workspace, err := e.reserve(e.shared.workspace.Size)
	if err != nil {
		return err
	}
	for i, offset := range e.shared.workspace.Offsets {
		e.addresses[i] = workspace.Add(e.bytes(offset))
	}
	var constants []int
	for _, i := range e.shared.operands {
		if b := e.program.Buffers[i]; b.Role == program.Constant {
			constants = append(constants, i)
		} else if e.addresses[i], err = e.placeInput(b); err != nil {
			return err
		}
	}
	return e.placeConstants(constants)
}

func (e *execution) placeInput(b program.Buffer) (driver.Ptr, error) {
	host, resident := e.memory(b)
	if resident != nil {
		return resident.address, nil
	}
	block, err := e.reserve(b.Size())
	if err != nil {
		return 0, err
	}
	return block, e.backend.upload(block, host[:e.bytes(b.Size())])
}

func (e *execution) placeConstants(buffers []int) error {
	block, err := e.reserve(len(buffers))
	if err != nil {
		return err
	}
	var values []byte
	for _, i := range buffers {
		e.addresses[i] = block.Add(len(values))
		value := all([]float64{e.program.Buffers[i].Value})
		if e.program.Element == program.Float32 {
			value = all([]float32{float32(e.program.Buffers[i].Value)})
		}
		values = append(values, value.data...)
	}
	return e.backend.upload(block, values)
}

// chunkSize is how many members go to a lane at a time, if memory allows.
func (e *execution) chunkSize() int {
	const mostBlocks = 1 << 30
	limits, members := e.backend.limits, e.job.Len()
	size := min(members, mostBlocks)
	if e.member.fused == nil {
		size = min(size, limits.batch)
	}
	copied, held := 0, intBytes+e.bytes(e.member.workspace.Size)
	for _, i := range e.member.operands {
		b := e.program.Buffers[i]
		_, resident := e.memory(b)
		if resident == nil {
			copied += e.bytes(b.Size())
		}
		if resident == nil || e.job.Members != nil {
			held += e.bytes(b.Size())
		}
	}
	if copied > 0 {
		size = min(size, e.backend.pieceBytes(members*copied)/copied)
	}
	return max(min(size, limits.workspace/held), 1)
}

// pipeline runs a phase on its members, a chunk in each lane at a time. A chunk that
// does not fit is tried again with all idle memory freed, and then halved.
func (e *execution) pipeline(ctx context.Context, ph *phase, members, size int) error {
	var flying [2]*chunk
	land := func(slot int) error {
		c := flying[slot]
		if flying[slot] = nil; c == nil {
			return nil
		}
		return c.finish()
	}
	trimmed := false
	for first, slot := 0, 0; first < members; {
		if err := cmp.Or(ctx.Err(), land(slot)); err != nil {
			return err
		}
		c := &chunk{execution: e, phase: ph, lane: e.backend.lanes[slot], first: first, count: min(size, members-first)}
		err := c.start(ctx)
		switch {
		case err == nil:
			flying[slot], first, trimmed = c, first+c.count, false
			slot = 1 - slot
			continue
		case !errors.Is(err, driver.ErrOutOfMemory):
			return err
		case trimmed && c.count == 1:
			return fmt.Errorf("one member is %w: %w", run.ErrTooLarge, err)
		case trimmed:
			size = c.count / 2
		}
		if err := cmp.Or(land(1-slot), e.backend.trim()); err != nil {
			return err
		}
		trimmed = true
	}
	return cmp.Or(land(0), land(1))
}
