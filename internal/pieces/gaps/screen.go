package gaps

import (
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// screens are made once, since a method value would be allocated for each call.
var screens = [...]func(*program.Builder, []run.Operand){Own: Own.screen, None: None.screen, Common: Common.screen}

// screen is a [run.Call]'s Screen for a call that has assumed gaps of this kind.
func (k Kind) screen(b *program.Builder, inputs []run.Operand) {
	observations := inputs[slices.IndexFunc(inputs, func(in run.Operand) bool { return in.Is(run.Observations) })]
	y := b.Matrix(observations.Name)
	observed, panel := Of(y), max(1, y.Height())
	if isSeries := observations.Shape.Rank() == 2; isSeries {
		observed, panel = Own.Ever(y), seriesPanel
	}
	for _, in := range inputs {
		if !in.Is(run.Observations) {
			requireFiniteWhereUsed(b, in, observed)
		}
	}
	k.requireAssumedGaps(y, panel, observations.Is(run.Unbounded))
}

// requireFiniteWhereUsed passes over the rows of an operand that belong to gaps.
func requireFiniteWhereUsed(b *program.Builder, in run.Operand, observed Mask) {
	if !in.Is(run.PerObservation) {
		observed = Complete(b, 1)
	}
	if in.Is(run.Symmetric | run.Triangular) {
		stack := b.Symmetrics(in.Name)
		b.Loop(stack.Height()/max(1, stack.Width()), func(i program.Span) {
			observed.Block(stack.Rows(i.Blocks(stack.Width())).AsSymmetric()).Full().RequireFinite()
		})
	} else {
		observed.Keep(b.Matrix(in.Name)).RequireFinite()
	}
}

// requireAssumedGaps fails a member that has an infinite observation, unless they are unbounded. It calls one Inaccurate
// whose gaps are not of this kind, which sends it straight to the stages with its own mask. It takes panel rows at a time.
func (k Kind) requireAssumedGaps(y program.Value, panel int, unbounded bool) {
	b := y.Builder()
	differs := b.Zeros(1, 1)
	b.Panels(y.Height(), panel, func(rows program.Span) {
		mask, assumed := Of(y.Rows(rows)), b.Const(1)
		if !unbounded {
			mask.Keep(y.Rows(rows)).RequireFinite()
		}
		if k == Common {
			assumed = Of(b.Matrix("pattern").Rows(rows)).seen
		}
		differs.Set(differs.Max(mask.seen.Sub(assumed).Abs().Greatest()))
	})
	if k != Own {
		differs.RequireAtMost(0, program.Inaccurate)
	}
}
