package unroll

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Options say how far to go.
type Options struct {
	// LoopFlops is the most operations in a loop that is unrolled. Longer ones stay loops.
	LoopFlops float64
	// SkipZeros leaves out of products and solves the terms with a constant zero in them.
	// That is wrong if the other factor is not finite, and such a member ends as [Undecided].
	SkipZeros bool
	// MostLength, unless 0, is the number of instructions beyond which to give up.
	MostLength int
	// Known gives entries of shared buffers that the code may take as constants.
	Known map[Entry]float64
}

// An Entry names a number in a buffer.
type Entry struct{ Buffer, Row, Col int }

// Unroll returns the code for the member steps, or nil if it gave up. It takes time and memory in proportion to
// [Options.Length], which the caller should look at first.
func Unroll(p *program.Program, options Options) *Code {
	u := &unroller{
		builder: newBuilder(p.Element, int(min(options.Length(p), mostPresized))), Options: options, program: p,
		buffers: make([]buffer, len(p.Buffers)), loads: map[load]Value{},
		reciprocals: map[Value]Value{}, checked: map[bound]bool{}, finite: map[Value]bool{},
	}
	u.findResident(p.Member, 0)
	u.run(p.Member, 0)
	if u.settleAssumptions(); u.tooLong() {
		return nil
	}
	return prune(&Code{Program: p, Instructions: u.instructions, Windows: u.windows}, u.scopes[0])
}

// mostPresized bounds the room that is made from the estimate, which zeros can make far too high.
const mostPresized = 1 << 15

type unroller struct {
	builder
	Options
	program *program.Program
	turns   [program.MaxDepth]int // of the loops that are being unrolled

	// memory.go
	buffers []buffer
	windows []Window
	loads   map[load]Value
	clock   int32

	// factor.go
	reciprocals map[Value]Value // of Cholesky pivots

	// check.go
	checked map[bound]bool
	finite  map[Value]bool // in any member that has not failed yet
	assumed []Value        // to be finite, and not checked yet
}

// keeps reports whether a step is a loop that stays one. If it does, so do those around it.
func (o Options) keeps(s *program.Step) bool {
	return s.Op == program.Loop && float64(s.Count)*program.Flops(s.Body) > o.LoopFlops
}

func (u *unroller) tooLong() bool { return u.MostLength > 0 && len(u.instructions) > u.MostLength }

func (u *unroller) run(steps []program.Step, depth int) {
	for i := range steps {
		switch s := &steps[i]; {
		case u.tooLong():
			return
		case u.keeps(s):
			u.settleAssumptions()
			u.forget(s.Body, false)
			u.repeat(s.Count, func() {
				u.run(s.Body, depth+1)
				u.settleAssumptions()
			})
			u.forget(s.Body, true)
		case s.Op == program.Loop:
			for u.turns[depth] = 0; u.turns[depth] < s.Count; u.turns[depth]++ {
				u.run(s.Body, depth+1)
			}
			u.turns[depth] = 0
		default:
			u.step(s)
		}
	}
}

// Length estimates the number of instructions without unrolling, and without counting on
// zeros. It is +∞ if a buffer is too large to follow entry by entry.
func (o Options) Length(p *program.Program) float64 {
	const mostTemporary = 1 << 18
	length := o.length(p.Member)
	program.Walk(p.Member, func(s *program.Step) {
		s.Views(func(v *program.View) {
			if b := p.Buffers[v.Buffer]; b.Size() > math.MaxInt32 || isPrivate(b) && b.Size() > mostTemporary {
				length = math.Inf(1)
			}
		})
	})
	return length
}

func (o Options) length(steps []program.Step) (total float64) {
	for i := range steps {
		s, flops := &steps[i], program.Flops(steps[i:i+1])
		switch s.Op {
		case program.Loop:
			if o.keeps(s) {
				total += o.length(s.Body)
			} else {
				total += float64(s.Count) * o.length(s.Body)
			}
		case program.Product, program.Cholesky, program.Solve: // a multiplication and an addition are one
			total += flops/2 + float64(s.Out[0].Rows)
		case program.LU: // two selects for each entry of each row that may be exchanged
			total += 2 * flops
		case program.Gather:
			total += 2 * flops * float64(s.In[0].Rows)
		case program.Scatter, program.Smallest:
			total += 4 * flops * float64(s.Out[0].Rows)
		default:
			total += flops
		}
	}
	return total
}
