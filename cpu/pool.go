package cpu

import (
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/schur/schur/internal/program"
)

const (
	// mostIdleBytes bounds the memory that a pool keeps from the garbage collector.
	mostIdleBytes = 256 << 20
	// idlePeriod is the time between sweeps. A workspace goes when no call has needed it for a whole period.
	idlePeriod = 5 * time.Second
	// negligibleBytes is memory that a workspace may hold beyond a call's need.
	negligibleBytes = 1 << 20
)

// A pool keeps workspaces between calls. Those beyond its bound are held weakly, so that
// a run of large calls still reuses its memory, until the collector wants it.
type pool[T program.Float] struct {
	sync.Mutex
	idle      []idler[T] // the latest last
	idleBytes int        // of those that are held firmly
	lent      int

	smallWorkspaces sync.Pool // of *smallWorkspace[T]

	period  int
	sweeper *time.Timer // nil while there is nothing to sweep
}

type idler[T program.Float] struct {
	firm *workspace[T] // nil beyond the bound
	weak weak.Pointer[workspace[T]]
}

func (i idler[T]) workspace() *workspace[T] {
	if i.firm != nil {
		return i.firm
	}
	return i.weak.Value()
}

// take returns an idle workspace, or nil for the caller to make one. Either must be given back.
func (p *pool[T]) take() (c *workspace[T]) {
	p.Lock()
	defer p.Unlock()
	p.lent++
	for last := len(p.idle) - 1; last >= 0 && c == nil; last-- {
		c = p.idle[last].workspace()
		p.forget(p.idle[last])
		p.idle[last], p.idle = idler[T]{}, p.idle[:last]
	}
	return c
}

func (p *pool[T]) forget(i idler[T]) {
	if i.firm != nil {
		p.idleBytes -= i.firm.tally.Held
	}
}

// give takes back a finished workspace. A call that used little of it does not prolong its
// life, or a stream of small calls would keep the memory of one large call for ever.
func (p *pool[T]) give(c *workspace[T]) {
	p.Lock()
	defer p.Unlock()
	p.lent--
	if c.tally.Held <= 4*c.tally.Used+negligibleBytes {
		c.needed = p.period
	}
	if p.expired(c) {
		return
	}
	i := idler[T]{weak: c.self}
	if p.idleBytes+c.tally.Held <= mostIdleBytes {
		i.firm, p.idleBytes = c, p.idleBytes+c.tally.Held
	}
	p.idle = append(p.idle, i)
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idlePeriod, p.sweep)
	}
}

func (p *pool[T]) expired(c *workspace[T]) bool { return c == nil || p.period-c.needed > 1 }

func (p *pool[T]) sweep() {
	p.Lock()
	defer p.Unlock()
	if p.sweeper == nil { // emptied meanwhile
		return
	}
	p.period++
	p.idle = slices.DeleteFunc(p.idle, func(i idler[T]) bool {
		expired := p.expired(i.workspace())
		if expired {
			p.forget(i)
		}
		return expired
	})
	if len(p.idle) == 0 && p.lent == 0 {
		p.sweeper = nil
		return
	}
	p.sweeper.Reset(idlePeriod)
}

func (p *pool[T]) empty() {
	p.Lock()
	defer p.Unlock()
	if p.sweeper != nil {
		p.sweeper.Stop()
	}
	p.idle, p.idleBytes, p.sweeper = nil, 0, nil
}
