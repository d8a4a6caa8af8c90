package cpu

// This file decides which batches become machine code. Like every choice that changes a member's
// bits, that depends on the program and the count, and never on what has been run before.

import (
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// Tuning. Lengths are in unrolled instructions, each of which takes about a microsecond to compile.
const (
	// loopFlops is the most operations in a loop that is unrolled.
	loopFlops = 4000
	// quickLength is what any call may compile.
	quickLength = 2000
	// repayingWork is the work in a batch, in operations, that justifies compiling one more
	// instruction. Compiling then takes no more than about ten such batches.
	repayingWork = 2000
	// mostFootprint is where fetching the code costs more than the kernels' loads and stores.
	mostFootprint = 12_000
	// The advantages multiply that, and the work, where the other routes are slow: small
	// members that pivot, and everything where there are no kernels.
	pivotAdvantage, portableAdvantage = 3, 8
	// mostUnrolled bounds the estimated length of code that may still turn out to have a small footprint.
	mostUnrolled = 250_000
)

var unrolling = unroll.Options{LoopFlops: loopFlops, SkipZeros: true}

// A jitProgram is the two forms in which a program can become machine code.
type jitProgram[T program.Float] struct {
	hoisted, unhoisted       jitForm[T]
	sharedFlops, sharedSteps float64
}

func newJITProgram[T program.Float](b *backend, code *interp.Code[T]) *jitProgram[T] {
	p := &jitProgram[T]{sharedFlops: program.Flops(code.Shared), sharedSteps: stepsRun(code.Shared)}
	p.hoisted.init(b, code.Program, false)
	p.unhoisted.init(b, unroll.Unhoisted(code.Program), true)
	return p
}

// formFor returns the form for a batch, or nil for the kernels. The unhoisted one repeats the shared
// steps for each vector of members. In return it needs no interpreter, and it sees their constants.
func (p *jitProgram[T]) formFor(count int) *jitForm[T] {
	if p == nil {
		return nil
	}
	repeats := float64(count) / float64(p.hoisted.lanes) * p.sharedFlops
	cheapToRepeat := count <= p.hoisted.lanes || repeats <= stepOverhead/4*p.sharedSteps || 32*p.sharedFlops <= p.hoisted.flops
	switch {
	case cheapToRepeat && p.unhoisted.suits(count):
		return &p.unhoisted
	case p.hoisted.suits(count):
		return &p.hoisted
	}
	return nil
}

// A jitCost is what the choice knows of a form before unrolling it.
type jitCost struct {
	length, flops, steps float64
	advantage            float64 // 1 for most programs
	mayFit, forced       bool
}

func estimate(b *backend, p *program.Program) jitCost {
	c := jitCost{length: unrolling.Length(p), flops: program.Flops(p.Member), steps: stepsRun(p.Member), advantage: 1, forced: b.family == jitFamily}
	loops := false
	program.Walk(p.Member, func(s *program.Step) {
		if loops = loops || s.Op == program.Loop; s.Op == program.LU {
			c.advantage = pivotAdvantage
		}
	})
	if b.isa.Sets[p.Element] == nil {
		c.advantage = portableAdvantage
	}
	// Loops are often far shorter than the estimate, once their zeros have gone.
	c.mayFit = c.fits(c.length/1.5) || loops && c.length <= mostUnrolled
	return c
}

func (c *jitCost) fits(footprint float64) bool { return footprint <= c.advantage*mostFootprint }

func (c *jitCost) suits(count int) bool {
	return c.mayFit && (c.length <= quickLength || c.repays(count) || c.forced)
}

func (c *jitCost) repays(count int) bool {
	return c.advantage*float64(count)*c.flops+stepOverhead*c.steps >= repayingWork*c.length
}
