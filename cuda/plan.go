package cuda

import (
	"context"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A plan is a program with a route for each of its two lists of steps.
type plan struct {
	backend        *backend
	program        *program.Program
	shared, member phase
}

// A phase is a list of steps and what running it takes.
type phase struct {
	steps     []program.Step
	fused     *codegen.Fused // nil on the vendor route
	binary    *binary
	operands  []int             // the buffers to bring to it: inputs, outputs and constants
	workspace program.Workspace // of the temporaries in global memory, in elements
}

func (ph *phase) isVendor() bool { return len(ph.steps) > 0 && ph.fused == nil }

func (b *backend) Compile(p *program.Program) (run.Plan, error) {
	if err := codegen.Supported(p); err != nil {
		return nil, err
	}
	c := &plan{backend: b, program: p, shared: phase{steps: p.Shared}, member: phase{steps: p.Member}}
	if b.route != Vendor {
		c.shared.fused, c.member.fused = codegen.FuseShared(p), codegen.FuseMember(p, b.card.SharedBytes)
	}
	const alignment = 4 // elements, so that every buffer starts on 16 bytes
	shared, member := p.Arrange(func(i int) int { return codegen.Parts(p.Buffers[i].Size(), alignment) * alignment })
	if c.shared.workspace = shared; c.member.fused == nil {
		c.member.workspace = member
	}
	c.listOperands()
	for _, ph := range []*phase{&c.shared, &c.member} {
		if ph.binary = b.stepwise[p.Element]; ph.fused != nil {
			ph.binary = b.binary(ph.fused.Source, ph.fused.SharedBytes)
		}
		if len(ph.steps) > 0 {
			if _, err := ph.binary.compiled(); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// listOperands leaves out what no step uses, and the constants that a fused kernel has in its code.
func (c *plan) listOperands() {
	used := make([]bool, len(c.program.Buffers))
	for _, ph := range []phase{c.shared, c.member} {
		program.Walk(ph.steps, func(s *program.Step) {
			s.Views(func(v *program.View) {
				role := c.program.Buffers[v.Buffer].Role
				used[v.Buffer] = role != program.Temporary && (role != program.Constant || ph.fused == nil) || used[v.Buffer]
			})
		})
	}
	for i, b := range c.program.Buffers {
		if used[i] && b.Shared {
			c.shared.operands = append(c.shared.operands, i)
		} else if used[i] {
			c.member.operands = append(c.member.operands, i)
		}
	}
}

func (c *plan) bytes(elements int) int { return elements * c.program.Element.Bytes() }

func (c *plan) Run(ctx context.Context, job *run.Job) (failed int, err error) {
	e := execution{plan: c, job: job}
	err = c.backend.exclusive(ctx, func() error { return e.run(ctx) })
	return e.failed, err
}
