package cuda

import (
	"cmp"
	"context"
	"slices"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/internal/program"
)

// A chunk is some members of a job on a lane. Their buffers are dense, with one member after another.
//
// Its methods queue work. After the first error they do nothing more, and err holds it.
type chunk struct {
	*execution
	phase        *phase
	lane         *lane
	first, count int // among the members to run

	buffers  []driver.Ptr
	batch    codegen.Batch
	borrowed []driver.Ptr
	verdicts [2]int32 // how many members failed, and the first one's status
	err      error
}

// try runs work unless something has failed.
func (c *chunk) try(work func() error) {
	if c.err == nil {
		c.err = work()
	}
}

// borrow takes memory from the lane's pool, until release.
func (c *chunk) borrow(bytes int) (block driver.Ptr) {
	c.try(func() (err error) {
		block, err = c.lane.pool.Get(bytes)
		return err
	})
	c.borrowed = append(c.borrowed, block)
	return block
}

// release returns all but the first blocks that were borrowed.
func (c *chunk) release(keep int) {
	for _, block := range c.borrowed[keep:] {
		c.lane.pool.Put(block)
	}
	c.borrowed = c.borrowed[:keep]
}

// start queues the uploads, the steps and the downloads.
func (c *chunk) start(ctx context.Context) error {
	c.buffers = slices.Clone(c.addresses)
	verdicts := c.borrow((1 + c.count) * intBytes)
	c.try(func() error { return c.lane.card.Clear(verdicts, (1+c.count)*intBytes, c.lane.queue()) })
	c.batch = codegen.Batch{Count: int64(c.count), First: int64(c.first), Seed: int64(c.job.Seed), Origin: int64(c.job.First), Verdicts: int64(verdicts)}
	if c.phase == &c.member {
		c.bind()
		c.exchange(program.Input)
	}
	if f := c.phase.fused; f != nil {
		c.backend.ranFused.Store(true)
		c.launchFused(f)
	} else {
		c.backend.ranVendor.Store(true)
		c.stepByStep(ctx, c.phase.steps, turns{}, 0)
	}
	if c.phase == &c.member {
		c.exchange(program.Output)
	}
	c.try(func() error { return c.lane.download(all(c.verdicts[:]), verdicts) })
	c.release(0)
	return c.err
}

// listed returns the chunk's members if the job names them, and else nil.
func (c *chunk) listed() []int {
	if c.job.Members == nil {
		return nil
	}
	return c.job.Members[c.first:][:c.count]
}

// bind places the members' buffers. A resident operand is used where it lies, unless members are picked from it.
func (c *chunk) bind() {
	if listed := c.listed(); listed != nil {
		c.uploadIndices(listed)
	}
	workspace := c.borrow(c.bytes(c.count * c.member.workspace.Size))
	for i, offset := range c.member.workspace.Offsets {
		if !c.program.Buffers[i].Shared {
			c.buffers[i] = workspace.Add(c.bytes(c.count * offset))
		}
	}
	for _, i := range c.member.operands {
		b := c.program.Buffers[i]
		if _, resident := c.memory(b); resident != nil && c.listed() == nil {
			c.buffers[i] = resident.address.Add(c.bytes(c.first * b.Size()))
		} else {
			c.buffers[i] = c.borrow(c.bytes(c.count * b.Size()))
		}
	}
}

// uploadIndices tells the kernels each member's index in the whole batch.
func (c *chunk) uploadIndices(members []int) {
	indices := c.borrow(all(members).len())
	c.try(func() error { return c.lane.upload(indices, all(members)) })
	c.batch.Indices = int64(indices)
}

// exchange brings the inputs from the job, or takes the outputs to it.
func (c *chunk) exchange(role program.Role) {
	for _, i := range c.member.operands {
		b := c.program.Buffers[i]
		if b.Role != role {
			continue
		}
		host, resident := c.memory(b)
		switch {
		case resident == nil && role == program.Input:
			c.try(func() error { return c.lane.upload(c.buffers[i], c.region(host, b)) })
		case resident == nil:
			c.try(func() error { return c.lane.download(c.region(host, b), c.buffers[i]) })
		case c.listed() != nil && role == program.Input:
			c.entrywise(codegen.Pick, codegen.Arguments{}, dense(c.buffers[i], 1, b.Size()), dense(resident.address, 1, b.Size()))
		case c.listed() != nil:
			c.entrywise(codegen.Place, codegen.Arguments{}, dense(resident.address, 1, b.Size()), dense(c.buffers[i], 1, b.Size()))
		}
	}
}

// region returns the chunk's part of an operand on the host.
func (c *chunk) region(host []byte, b program.Buffer) region {
	size := c.bytes(b.Size())
	if c.listed() == nil {
		return all(host[c.first*size:][:c.count*size])
	}
	return region{host, size, c.listed()}
}

func (c *chunk) launchFused(f *codegen.Fused) {
	args := c.batch.Words()
	for _, i := range f.Buffers {
		args = append(args, int64(c.buffers[i]))
	}
	c.try(func() error {
		return c.lane.launch(c.phase.binary, codegen.FusedSymbol, f.Blocks(c.count), f.Threads, args)
	})
}

// finish waits for the chunk, and reads its statuses if any member failed.
func (c *chunk) finish() error {
	if err := c.lane.wait(); err != nil || c.verdicts[0] == 0 {
		return err
	}
	statuses := make([]int32, c.count)
	if err := cmp.Or(c.lane.download(all(statuses), driver.Ptr(c.batch.Verdicts).Add(intBytes)), c.lane.wait()); err != nil {
		return err
	}
	for i, status := range statuses {
		if status != 0 {
			c.job.Status[c.job.Member(c.first+i)] = program.Status(status)
			c.failed++
		}
	}
	return nil
}
