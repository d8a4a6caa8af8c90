package cpu

import (
	"sync"

	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// A crew is the memory that one call works in, kept so that the next allocates nothing.
type crew[T program.Float] struct {
	shared  []T
	workers []*worker[T] // by thread
}

type worker[T program.Float] struct {
	machine interp.Machine[T]
	plain   plain.Kernels[T]
	own     []T
	failed  int
}

type pool[T program.Float] struct {
	sync.Mutex
	idle []*crew[T]
}

func (p *pool[T]) take(threads int) *crew[T] {
	p.Lock()
	defer p.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		c := p.idle[last]
		p.idle = p.idle[:last]
		return c
	}
	c := &crew[T]{}
	for range threads {
		c.workers = append(c.workers, &worker[T]{})
	}
	return c
}

func (p *pool[T]) give(c *crew[T]) {
	for _, w := range c.workers {
		w.machine, w.failed = interp.Machine[T]{}, 0
	}
	p.Lock()
	defer p.Unlock()
	p.idle = append(p.idle, c)
}

func (p *pool[T]) empty() {
	p.Lock()
	defer p.Unlock()
	p.idle = nil
}
