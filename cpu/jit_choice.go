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
	// mostLength bounds the whole code. A loop with a shared factor of leastSparse entries may be
	// estimated at up to mostEstimated, since it is far shorter if those are mostly zeros.
	mostLength, mostEstimated, leastSparse = 120_000, 600_000, 8 * 8
	// mostSplatted is the most entries of a shared factor. The lanes fetch each entry of a larger one for many more members.
	mostSplatted = 32 * 32
)

var unrolling = unroll.Options{LoopFlops: loopFlops, SkipZeros: true, MostLength: mostLength}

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
	mostEstimate := 0.0 // for the sake of loops
	program.Walk(p.Member, func(s *program.Step) {
		switch {
		case s.Op == program.LU:
			c.advantage = pivotAdvantage
		case s.Op == program.Loop && largestSharedFactor(p, s.Body) >= leastSparse:
			mostEstimate = mostEstimated
		case s.Op == program.Loop:
			mostEstimate = max(mostEstimate, mostLength)
		}
	})
	portable := b.isa.Sets[p.Element] == nil
	if portable {
		c.advantage = portableAdvantage
	}
	// The estimate is often half as high again as the code.
	c.mayFit = c.length <= mostEstimate || c.fits(c.length/1.5) && (portable || largestSharedFactor(p, p.Member) <= mostSplatted)
	return c
}

// largestSharedFactor returns the most entries in a shared operand of a product or a solve.
func largestSharedFactor(p *program.Program, steps []program.Step) (entries int) {
	program.Walk(steps, func(s *program.Step) {
		for _, v := range s.In {
			if (s.Op == program.Product || s.Op == program.Solve) && p.Buffers[v.Buffer].Shared {
				entries = max(entries, v.Size())
			}
		}
	})
	return entries
}

func (c *jitCost) fits(footprint float64) bool { return footprint <= c.advantage*mostFootprint }

func (c *jitCost) suits(count int) bool {
	return c.mayFit && (c.length <= quickLength || c.repays(count) || c.forced)
}

func (c *jitCost) repays(count int) bool {
	return c.advantage*float64(count)*c.flops+stepOverhead*c.steps >= repayingWork*c.length
}

// worthUnrolling rules out a very long loop, unless zeros may shorten it.
func (c *jitCost) worthUnrolling(p pattern) bool { return c.fits(c.length/5) || p.mostlyZeros() }

// worthRunning accepts a large footprint if zeros have taken away most of what the kernels would do.
func (c *jitCost) worthRunning(code *unroll.Code) bool {
	return c.fits(code.Footprint()) || 5*float64(len(code.Instructions)) < c.length
}
