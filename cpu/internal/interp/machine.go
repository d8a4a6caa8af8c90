package interp

import (
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Kernels does the steps that are worth tuning, for one thread. [plain.Kernels] documents them.
type Kernels[T program.Float] interface {
	Copy(part program.Part, to, from plain.Matrix[T])
	Finite(plain.Matrix[T]) bool
	Map(f program.Func, part program.Part, out plain.Matrix[T], in []plain.Matrix[T])
	Reduce(r program.Reduction, out plain.Matrix[T], in []plain.Matrix[T])
	Product(part program.Part, sign int, out, a, b, weights plain.Matrix[T])
	Distance(part program.Part, out, a, b, scale plain.Matrix[T])
	Cholesky(a plain.Matrix[T]) (loss T)
	Solve(upper, unit bool, x, triangle plain.Matrix[T])
	LU(a, order plain.Matrix[T]) (sign T)
}

// A Sampler does [program.Normal] for one thread, for the members first + lanes[0], first + lanes[1], ….
// The matrix is that of the first lane, and each of its entries is followed by those of the others.
type Sampler[T program.Float] interface {
	Normal(watch *team.Watch, out plain.Matrix[T], seed uint64, first int, lanes []int, stream int)
}

// oneLane is the lanes of a member on its own.
var oneLane = []int{0}

// A Machine runs steps of one job on one thread.
type Machine[T program.Float] struct {
	Code        *Code[T]
	Job         *run.Job
	Kernels     Kernels[T]
	Sampler     Sampler[T]
	Watch       team.Watch
	Shared, Own []T // the two workspaces

	member   int
	counters [program.MaxDepth]int
	views    [4]plain.Matrix[T]
}

// RunShared runs the shared steps, up to the first that fails.
func (m *Machine[T]) RunShared() program.Status { return m.run(m.Code.shared, 0) }

// RunMember runs one member's steps, up to the first that fails.
func (m *Machine[T]) RunMember(member int) program.Status {
	m.member = member
	return m.run(m.Code.member, 0)
}

// Data returns the memory of a buffer, for a member.
func (m *Machine[T]) Data(buffer, member int) []T {
	b := &m.Code.Buffers[buffer]
	var operand run.Memory
	switch {
	case b.Role == program.Constant:
		return m.Code.constants[buffer : buffer+1]
	case b.Role == program.Temporary && b.Shared:
		return m.Shared[m.Code.places[buffer].offset:]
	case b.Role == program.Temporary:
		return m.Own[m.Code.places[buffer].offset:]
	case b.Role == program.Input:
		operand = m.Job.Inputs[b.Operand]
	default:
		operand = m.Job.Outputs[b.Operand]
	}
	if b.Shared {
		return memory.Numbers[T](operand.Host)
	}
	return memory.Numbers[T](operand.Host)[member*b.Size():][:b.Size()]
}

func (m *Machine[T]) resolve(v *view, to *plain.Matrix[T]) {
	offset := v.offset
	for depth, move := range &v.moves {
		offset += m.counters[depth] * move
	}
	to.Data, to.Rows, to.Cols = m.Data(v.buffer, m.member)[offset:], v.rows, v.cols
	to.RowStride, to.ColStride, to.Slack = v.rowStride, v.colStride, v.slack
}

// stepWork is what a step counts for on the watch. Kernels look for themselves within a long one.
const stepWork = team.WorkPerLook / 8

func (m *Machine[T]) run(steps []step, depth int) program.Status {
	for i := 0; i < len(steps) && !m.Watch.Stop(stepWork); i++ {
		s := &steps[i]
		if s.startsPair && m.inOnePass(s, &steps[i+1]) {
			i++
			continue
		}
		if s.Op != program.Loop {
			if status := m.step(s); status != program.Solved {
				return status
			}
			continue
		}
		for m.counters[depth] = 0; m.counters[depth] < s.Count && !m.Watch.Stop(0); m.counters[depth]++ {
			if status := m.run(s.body, depth+1); status != program.Solved {
				return status
			}
		}
	}
	return program.Solved
}

func (m *Machine[T]) step(s *step) program.Status {
	for i := range s.views {
		m.resolve(&s.views[i], &m.views[i])
	}
	out, in := m.views[:len(s.Out)], m.views[len(s.Out):len(s.views)]
	switch k := m.Kernels; s.Op {
	case program.Copy:
		k.Copy(s.Part, out[0], in[0])
		if s.Finite && !m.finite(s.Part, out[0]) {
			return program.NotFinite
		}
	case program.Map:
		k.Map(s.Func, s.Part, out[0], in)
	case program.Reduce:
		k.Reduce(s.Reduction, out[0], in)
	case program.Product:
		var weights plain.Matrix[T]
		if len(in) > 2 {
			weights = in[2]
		}
		k.Product(s.Part, s.Sign, out[0], in[0], in[1], weights)
	case program.Distance:
		k.Distance(s.Part, out[0], in[0], in[1], in[2])
	case program.Cholesky:
		out[1].Set(0, 0, k.Cholesky(out[0]))
	case program.Solve:
		k.Solve(s.Upper, s.Unit, out[0], in[0])
	case program.LU:
		out[2].Set(0, 0, k.LU(out[0], out[1]))
	case program.Gather:
		plain.Gather(&m.Watch, out[0], in[0], in[1])
	case program.Scatter:
		plain.Scatter(&m.Watch, out[0], in[0], in[1])
	case program.Smallest:
		plain.Smallest(&m.Watch, out[0], in[0])
	case program.Normal:
		m.Sampler.Normal(&m.Watch, out[0], m.Job.Seed, m.Job.First+m.member, oneLane, s.Count)
	case program.Check:
		if !(in[0].At(0, 0) <= T(s.Bound)) {
			return s.Status
		}
	default:
		panic("interp: unknown step")
	}
	return program.Solved
}

// finite reports whether a copy holds only finite numbers. Of a completed triangle,
// it looks at little more than the half that was read.
func (m *Machine[T]) finite(part program.Part, copied plain.Matrix[T]) bool {
	const band = 32
	if part == program.Full {
		return m.Kernels.Finite(copied)
	}
	for first := 0; first < copied.Rows; first += band {
		end := min(first+band, copied.Rows)
		if !m.Kernels.Finite(copied.Block(first, 0, end-first, end)) {
			return false
		}
	}
	return true
}
