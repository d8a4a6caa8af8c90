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
	unchecked *chunk // of the shared steps, while they are queued on the first lane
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
	if e.shared.isVendor() || e.member.isVendor() {
		if err := e.backend.openLibraries(); err != nil {
			return err
		}
	}
	if err := cmp.Or(ctx.Err(), e.placeShared()); err != nil {
		return err
	}
	if err := e.startShared(ctx); err != nil {
		return err
	}
	if len(e.member.steps) == 0 {
		return e.finishShared()
	}
	return e.pipeline(ctx)
}

// startShared queues the shared steps on the first lane, behind their operands.
func (e *execution) startShared(ctx context.Context) error {
	if len(e.shared.steps) == 0 {
		return nil
	}
	start := func() error {
		e.unchecked = &chunk{execution: e, phase: &e.shared, lane: e.backend.lanes[0], count: 1}
		return e.unchecked.start(ctx)
	}
	err := start()
	if errors.Is(err, driver.ErrOutOfMemory) {
		err = cmp.Or(e.backend.trim(), start())
	}
	if errors.Is(err, driver.ErrOutOfMemory) {
		return fmt.Errorf("the shared work is %w: %w", run.ErrTooLarge, err)
	}
	return err
}

// finishShared waits for the first lane. If a shared step has failed, so has every member.
func (e *execution) finishShared() error {
	shared := e.unchecked
	e.unchecked = nil
	if err := e.backend.lanes[0].wait(); err != nil || shared == nil || shared.verdicts[0] == 0 {
		return err
	}
	for i := range e.job.Len() {
		e.job.Status[e.job.Member(i)] = program.Status(shared.verdicts[1])
	}
	e.failed = e.job.Len()
	return nil
}

func (e *execution) allFailed() bool { return e.failed == e.job.Len() }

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

// placeShared finds room for the shared buffers, and queues the upload of those on the host.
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
	if host = host[:e.bytes(b.Size())]; len(host) > e.backend.pieceBytes(len(host)) {
		return block, e.backend.upload(block, host)
	}
	return block, e.backend.lanes[0].upload(block, all(host))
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
	return e.backend.lanes[0].upload(block, all(values))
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

// pipeline runs the members, a chunk in each lane at a time. A chunk that
// does not fit is tried again with all idle memory freed, and then halved.
//
// A job of one chunk follows the shared work on the first lane, so the host waits once.
func (e *execution) pipeline(ctx context.Context) error {
	members, size := e.job.Len(), e.chunkSize()
	if size < members {
		if err := e.finishShared(); err != nil {
			return err
		}
	}
	var flying [2]*chunk
	land := func(slot int) error {
		c := flying[slot]
		if flying[slot] = nil; c == nil || e.allFailed() {
			return nil
		}
		return c.finish()
	}
	trimmed := false
	for first, slot := 0, 0; first < members && !e.allFailed(); {
		if err := cmp.Or(ctx.Err(), land(slot)); err != nil {
			return err
		}
		c := &chunk{execution: e, phase: &e.member, lane: e.backend.lanes[slot], first: first, count: min(size, members-first)}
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
		if err := cmp.Or(e.finishShared(), land(1-slot), e.backend.trim()); err != nil {
			return err
		}
		trimmed = true
	}
	return cmp.Or(e.finishShared(), land(0), land(1))
}
