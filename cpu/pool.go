package cpu

import (
	"sync"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/blocked"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/lanes"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/program"
)

// A crew is the memory that one call works in, kept so that the next allocates nothing.
type crew[T program.Float] struct {
	shared  []T
	workers []*worker[T]          // by thread
	blocked []*blocked.Kernels[T] // by thread; none for portable code
}

type worker[T program.Float] struct {
	kernels interp.Kernels[T]
	blocked *blocked.Kernels[T] // the same, unless they are portable
	machine interp.Machine[T]
	tiles   lanes.Thread[T]
	own     []T
	started bool
	failed  int
}

func newCrew[T program.Float](threads int, set *abi.Set) *crew[T] {
	c := &crew[T]{}
	for range threads {
		w := &worker[T]{kernels: &plain.Kernels[T]{}}
		if set != nil {
			w.blocked = blocked.New[T](set)
			w.kernels, c.blocked = w.blocked, append(c.blocked, w.blocked)
		}
		c.workers = append(c.workers, w)
	}
	return c
}

// cooperate has the team share the first worker's large steps. The others work alone.
func (c *crew[T]) cooperate(t team.Team) {
	for thread, kernels := range c.blocked {
		kernels.Lead(t, c.blocked[thread:])
		t.Size = 1
	}
}

// finish lets go of the job's memory, and returns how many members failed.
func (c *crew[T]) finish() (failed int) {
	for _, w := range c.workers {
		failed += w.failed
		w.machine, w.started, w.failed = interp.Machine[T]{}, false, 0
		w.tiles.Finish()
	}
	for _, kernels := range c.blocked {
		kernels.Finish()
	}
	return failed
}

type pool[T program.Float] struct {
	sync.Mutex
	idle []*crew[T]
}

// take returns an idle crew, or nil.
func (p *pool[T]) take() *crew[T] {
	p.Lock()
	defer p.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = p.idle[:last]
	return c
}

func (p *pool[T]) give(c *crew[T]) {
	p.Lock()
	defer p.Unlock()
	p.idle = append(p.idle, c)
}

func (p *pool[T]) empty() {
	p.Lock()
	defer p.Unlock()
	p.idle = nil
}
