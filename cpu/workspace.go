package cpu

import (
	"unsafe"
	"weak"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/blocked"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/jit"
	"github.com/schur/schur/cpu/internal/lanes"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// A workspace is the memory that one call works in, kept so that the next allocates nothing.
type workspace[T program.Float] struct {
	shared  []T
	workers []*worker[T]          // by thread
	blocked []*blocked.Kernels[T] // by thread; none for portable code

	tally  memory.Tally // of the last call
	needed int          // the pool's period in which a call last needed this much memory
	self   weak.Pointer[workspace[T]]
}

type worker[T program.Float] struct {
	kernels interp.Kernels[T]   // one of the next two
	blocked *blocked.Kernels[T] // nil for portable code
	plain   plain.Kernels[T]
	sampler interp.Sampler[T]
	machine interp.Machine[T]
	tiles   lanes.Thread[T]
	jit     jit.Thread[T]
	own     []T
	started bool
	failed  int
}

func newWorkspace[T program.Float](threads int, set *abi.Set, compiler *jit.Compiler) *workspace[T] {
	c := &workspace[T]{}
	c.self = weak.Make(c)
	for range threads {
		w := &worker[T]{sampler: plain.Sampler[T]{}}
		if compiler != nil {
			w.sampler = jit.NewSampler[T](compiler)
		}
		if w.kernels = &w.plain; set != nil {
			w.blocked = blocked.New[T](set)
			w.kernels, c.blocked = w.blocked, append(c.blocked, w.blocked)
		}
		c.workers = append(c.workers, w)
	}
	return c
}

// cooperate has the team share the first worker's large steps. The others work alone.
func (c *workspace[T]) cooperate(t team.Team) {
	for thread, kernels := range c.blocked {
		kernels.Lead(t, c.blocked[thread:])
		t.Size = 1
	}
}

// fitting returns how many threads memory lets work on so many members, at n numbers each.
// It leaves as much again for the kernels' scratch, unless there is to be only one.
func (c *workspace[T]) fitting(members, n int) int {
	for threads := min(members, len(c.workers)); threads > 1; threads /= 2 {
		lacking := 0
		for _, w := range c.workers[:threads] {
			if cap(w.own) < n {
				lacking += n * program.ElementOf[T]().Bytes()
			}
		}
		if memory.Fits(2 * lacking) {
			return threads
		}
	}
	return 1
}

// finish lets go of the job's memory, counts the workspace's own, and returns how many members failed.
func (c *workspace[T]) finish() (failed int) {
	fixed := len(c.workers)*int(unsafe.Sizeof(worker[T]{})) + len(c.blocked)*int(unsafe.Sizeof(blocked.Kernels[T]{}))
	c.tally = memory.Tally{Held: fixed, Used: fixed}
	memory.Count(&c.tally, &c.shared)
	for _, w := range c.workers {
		failed += w.failed
		w.machine, w.started, w.failed = interp.Machine[T]{}, false, 0
		memory.Count(&c.tally, &w.own)
		w.tiles.Finish(&c.tally)
		w.jit.Finish(&c.tally)
		w.plain.Finish(&c.tally)
	}
	for _, kernels := range c.blocked {
		kernels.Finish(&c.tally)
	}
	return failed
}
