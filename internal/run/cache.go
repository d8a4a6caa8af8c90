package run

import (
	"container/list"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/schur/schur/internal/program"
)

// mostPlans bounds the cache, for callers whose shapes never repeat. The least recently used goes.
const mostPlans = 2048

// mostEntries is more than any memory holds.
const mostEntries = 1 << 50

type planKey struct {
	name     string
	variant  any
	shapes   string
	settings Settings
	route    int
	stage    int
}

// The stages that every route has besides its own.
const (
	screenStage = -1 - iota
	eraseStage
)

// An entry is compiled on first use, so that a route can be costed without compiling it.
type entry struct {
	key       planKey
	program   *program.Program
	compiling sync.Mutex
	plan      Plan
}

type planCache struct {
	sync.Mutex
	places map[planKey]*list.Element // in recent
	recent list.List                 // of *entry, the most recently used first
}

// find returns an entry, which becomes the most recently used, or nil.
func (c *planCache) find(key planKey) *entry {
	place := c.places[key]
	if place == nil {
		return nil
	}
	c.recent.MoveToFront(place)
	return place.Value.(*entry)
}

func (c *planCache) add(e *entry) {
	if c.places == nil {
		c.places = map[planKey]*list.Element{}
	}
	if c.recent.Len() == mostPlans {
		delete(c.places, c.recent.Remove(c.recent.Back()).(*entry).key)
	}
	c.places[e.key] = c.recent.PushFront(e)
}

func (c *Call[T]) key() planKey {
	shapes := make([]byte, 0, 64)
	for _, in := range c.Inputs {
		kind := byte('-')
		if l := in.Batch.layout; l.Shared {
			kind = 's'
		} else if in.Batch.present {
			kind = 'b'
		}
		shapes = append(append(shapes, kind, byte(in.Traits)), in.Name...)
		shapes = binary.AppendUvarint(append(shapes, 0), uint64(in.Batch.layout.Rows))
		shapes = binary.AppendUvarint(shapes, uint64(in.Batch.layout.Cols))
	}
	return planKey{name: c.Name, variant: c.Variant, shapes: string(shapes), settings: c.Settings}
}

func (r *Runner[T]) entry(call *Call[T], key planKey, stage Stage) *entry {
	r.cache.Lock()
	defer r.cache.Unlock()
	if e := r.cache.find(key); e != nil {
		return e
	}
	e := &entry{key: key, program: program.Build(call.Name, call.signature(), stage)}
	e.program.Careful = key.stage != 0
	r.cache.add(e)
	return e
}

func (r *Runner[T]) plan(e *entry) (Plan, error) {
	e.compiling.Lock()
	defer e.compiling.Unlock()
	if e.plan == nil {
		// Empty operands can claim any length, and a backend's sizes must not overflow.
		for _, b := range e.program.Buffers {
			if float64(b.Rows)*float64(b.Cols) > mostEntries {
				return nil, fmt.Errorf("a matrix of %d×%d is %w", b.Rows, b.Cols, ErrTooLarge)
			}
		}
		plan, err := r.backend.Compile(e.program)
		if err != nil {
			return nil, err
		}
		e.plan = plan
	}
	return e.plan, nil
}
