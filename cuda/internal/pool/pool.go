// Package pool keeps freed device memory for reuse, since the driver's own allocation is slow and its free synchronises.
package pool

import (
	"cmp"
	"errors"
	"math/bits"

	"github.com/schur/schur/cuda/internal/driver"
)

// Allocator is the source of a pool's memory.
type Allocator interface {
	Alloc(bytes int) (driver.Ptr, error)
	Free(driver.Ptr) error
}

// Pool hands out whole allocations by size class. It is not safe for concurrent use.
type Pool struct {
	from      Allocator
	idleLimit int
	idleBytes int
	idle      map[int][]idleBlock // by size class
	lent      map[driver.Ptr]int  // the size class of each
}

type idleBlock struct {
	address driver.Ptr
	stale   bool // it was idle at the last Expire too
}

// New returns a pool that gives its idle memory back when it holds over idleLimit bytes and none of it will serve.
func New(from Allocator, idleLimit int) *Pool {
	return &Pool{from: from, idleLimit: idleLimit, idle: map[int][]idleBlock{}, lent: map[driver.Ptr]int{}}
}

// class rounds a size up by at most a sixteenth, so that near sizes share blocks. The driver refuses size 0.
func class(bytes int) int {
	step := 1 << max(bits.Len(uint(bytes))-5, 4)
	return max((bytes+step-1)/step, 1) * step
}

// Get returns at least that many bytes, with any contents.
func (p *Pool) Get(bytes int) (driver.Ptr, error) {
	size := class(bytes)
	block, err := p.take(size)
	if err == nil {
		p.lent[block] = size
	}
	return block, err
}

func (p *Pool) take(size int) (driver.Ptr, error) {
	if blocks := p.idle[size]; len(blocks) > 0 {
		p.idle[size], p.idleBytes = blocks[:len(blocks)-1], p.idleBytes-size
		return blocks[len(blocks)-1].address, nil
	}
	if p.idleBytes <= p.idleLimit {
		block, err := p.from.Alloc(size)
		if !errors.Is(err, driver.ErrOutOfMemory) || p.idleBytes == 0 {
			return block, err
		}
	}
	if err := p.Trim(); err != nil {
		return 0, err
	}
	return p.from.Alloc(size)
}

// Put takes back a block that no queued work uses. Anything that is not on loan is ignored.
func (p *Pool) Put(block driver.Ptr) {
	if size, lent := p.lent[block]; lent {
		delete(p.lent, block)
		p.idle[size], p.idleBytes = append(p.idle[size], idleBlock{address: block}), p.idleBytes+size
	}
}

// Idle returns the bytes that wait to be reused.
func (p *Pool) Idle() int { return p.idleBytes }

// Expire gives back the blocks that have lain idle since it was last called.
func (p *Pool) Expire() (err error) {
	for size, blocks := range p.idle {
		kept := blocks[:0]
		for _, block := range blocks {
			if block.stale {
				err, p.idleBytes = cmp.Or(err, p.from.Free(block.address)), p.idleBytes-size
			} else {
				kept = append(kept, idleBlock{block.address, true})
			}
		}
		p.idle[size] = kept
	}
	return err
}

// Trim gives all idle memory back.
func (p *Pool) Trim() (err error) {
	for _, blocks := range p.idle {
		for _, block := range blocks {
			err = cmp.Or(err, p.from.Free(block.address))
		}
	}
	clear(p.idle)
	p.idleBytes = 0
	return err
}

// Close gives all memory back, that on loan included.
func (p *Pool) Close() error {
	for block := range p.lent {
		p.Put(block)
	}
	return p.Trim()
}
