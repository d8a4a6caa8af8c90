package run

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"

	"github.com/schur/schur/internal/program"
)

// A procedure holds the programs for one kind of call, each built and compiled when it is first needed.
type procedure struct {
	key cacheKey
	sync.Mutex
	routes []*route // those that the choices allow; nil until the shapes have been checked
}

// A route is what is kept of a [Route].
type route struct {
	index, stages, resume    int
	retried                  []int // the stages to try with jitter, if the programs take any
	path                     Path
	sharedFlops, memberFlops float64          // of the first stage
	outputs                  []program.Buffer // zero for those that it does not write
	first                    *program.Program
	plans                    map[stageKey]Plan
}

type stageKey struct {
	number int
	rigour program.Rigour
	jitter int // the level
}

// The stages that every route has besides its own.
const (
	screenStage = -1 - iota
	eraseStage
)

// mostEntries is more than any memory holds.
const mostEntries = 1 << 50

// findProcedure checks the operands' shapes, unless a call like this one has already had them.
func (c *Call[T]) findProcedure(routes Routes) error {
	for i := range c.Inputs {
		in, kind := &c.Inputs[i], byte('-')
		if in.Batch.layout.Shared {
			kind = 's'
		} else if in.Batch.present {
			kind = 'b'
		}
		c.key = append(append(append(c.key, kind, byte(in.Traits), byte(in.Traits>>8)), in.Name...), 0)
		c.key = binary.AppendUvarint(binary.AppendUvarint(c.key, uint64(in.Batch.layout.Rows)), uint64(in.Batch.layout.Cols))
		if in.Is(Stacked) {
			c.Vary(in.Batch.layout.Count)
		}
	}
	c.Vary(len(c.Outputs))
	c.procedure = c.runner.cache.find(c.key, c.Settings.Choices)
	c.procedure.Lock()
	defer c.procedure.Unlock()
	if c.procedure.routes != nil {
		return nil
	}
	if err := checkShapes(c.Inputs); err != nil {
		return err
	}
	all, forced := routes(c.Settings.Choices), c.Settings.Path
	for i, r := range all {
		if len(all) == 1 || forced == Auto || forced == r.Path {
			c.procedure.routes = append(c.procedure.routes, c.outline(i, r))
		}
	}
	if c.procedure.routes == nil {
		return BadOperand("%s has no path %v", c.name, forced)
	}
	return nil
}

func (c *Call[T]) outline(index int, r Route) *route {
	first := c.build(r.Stages[0], stageKey{})
	outputs := make([]program.Buffer, len(c.Outputs))
	for i := range outputs {
		outputs[i], _ = first.Output(i)
	}
	if !first.Jittered {
		r.Retried = nil
	} else if r.Retried == nil {
		r.Retried = []int{len(r.Stages) - 1}
	}
	return &route{
		index: index, stages: len(r.Stages), resume: r.Resume, retried: r.Retried, path: r.Path, first: first, outputs: outputs,
		sharedFlops: program.Flops(first.Shared), memberFlops: program.Flops(first.Member), plans: map[stageKey]Plan{},
	}
}

// cheapest returns the route that takes the least arithmetic for count members.
func (p *procedure) cheapest(count int) *route {
	cost := func(r *route) float64 { return r.sharedFlops + float64(count)*r.memberFlops }
	best := p.routes[0]
	for _, r := range p.routes[1:] {
		if cost(r) < cost(best) {
			best = r
		}
	}
	return best
}

func (c *Call[T]) build(write Stage, key stageKey) *program.Program {
	s := program.Signature{Element: program.ElementOf[T](), Rigour: key.rigour, Jitter: program.Jitter{On: c.Settings.Jitter, Level: key.jitter}}
	for _, in := range c.Inputs {
		l := in.Batch.layout
		operand := program.Operand{Name: in.Name, Rows: l.Rows, Cols: l.Cols, Shared: l.Shared, Absent: !in.Batch.present, Lower: in.Is(Symmetric|Triangular) && l.Rows == l.Cols}
		if in.Is(Stacked) {
			operand.Rows, operand.Shared, operand.Lower = l.Count*l.Rows, true, false
		}
		s.Inputs = append(s.Inputs, operand)
	}
	for _, out := range c.Outputs {
		s.Outputs = append(s.Outputs, out.Name)
	}
	return program.Build(c.name, s, write)
}

// plan returns a stage of the chosen route, compiled.
func (c *Call[T]) plan(routes Routes, key stageKey) (Plan, error) {
	c.procedure.Lock()
	defer c.procedure.Unlock()
	if plan := c.route.plans[key]; plan != nil {
		return plan, nil
	}
	p := c.route.first
	if key != (stageKey{}) {
		p = c.build(c.stage(routes, key.number), key)
		p.Careful = true
	}
	// Empty operands can claim any length, and a backend's sizes must not overflow.
	for _, b := range p.Buffers {
		if float64(b.Rows)*float64(b.Cols) > mostEntries {
			return nil, fmt.Errorf("a matrix of %d×%d is %w", b.Rows, b.Cols, ErrTooLarge)
		}
	}
	plan, err := c.runner.backend.Compile(p)
	if err == nil {
		c.route.plans[key] = plan
	}
	return plan, err
}

func (c *Call[T]) stage(routes Routes, number int) Stage {
	switch number {
	case screenStage:
		return c.screen
	case eraseStage:
		return c.erase
	}
	return routes(c.Settings.Choices)[c.route.index].Stages[number]
}

// screen is the call's Screen, or the default one.
func (c *Call[T]) screen(b *program.Builder) {
	var given []Operand
	for _, in := range c.Inputs {
		if in.Batch.present && !in.Is(Unscreened) {
			given = append(given, in.Operand)
		}
	}
	if c.Screen != nil {
		c.Screen(b, given)
		return
	}
	for _, in := range given {
		if in.Is(Symmetric | Triangular) {
			b.Triangular(in.Name).Full().RequireFinite()
		} else {
			b.Matrix(in.Name).RequireFinite()
		}
	}
}

// erase fills every output with NaN.
func (c *Call[T]) erase(b *program.Builder) {
	for i, buffer := range c.route.outputs {
		if buffer.Role == program.Output {
			b.OutputUnchecked(c.Outputs[i].Name, b.Const(math.NaN()).Repeated(buffer.Rows, buffer.Cols))
		}
	}
}
