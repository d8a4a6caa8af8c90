// Package blocked does the steps of one large member with vector kernels, in the manner of
// BLIS: vectors run along rows, and one register-blocked microkernel over packed panels
// carries products, solves and factorizations.
//
// Threads share out blocks of a result, and how a sum is split depends only on shapes, so
// the bits do not depend on the number of threads.
package blocked

import (
	"math/bits"
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

type matrix[T program.Float] = plain.Matrix[T]

// Kernels does steps for one thread.
type Kernels[T program.Float] struct {
	plain           plain.Kernels[T] // for the views that vectors cannot walk
	set             *abi.Set
	lanes, laneBits int
	size            int // of a number, in bytes
	tuning

	team  team.Team
	peers []*Kernels[T] // by thread; the first is this one

	prefetchingNext bool // the next member is being prefetched whole

	frame   abi.Frame
	bases   [4]unsafe.Pointer
	args    abi.Args
	scratch [scratchUses][]T
	swaps   []int
	numbers [abi.MaxLanes]T
}

// Scratch arrays are named by use, since one routine's may be live while it calls another.
const (
	forOperand = iota // and the next two
	forPackedA = iota + 2
	forPackedB
	forEdge
	forWeighted
	forRoots
	forPartialSums
	forStrip
	forReciprocals
	forDiagonal
	forTriangle
	forFinishedRows
	forAbove
	forRowParts
	scratchUses
)

// New returns kernels that work alone.
func New[T program.Float](set *abi.Set) *Kernels[T] {
	k := &Kernels[T]{set: set, size: program.ElementOf[T]().Bytes(), lanes: set.Lanes, laneBits: bits.TrailingZeros(uint(set.Lanes))}
	k.tuning, k.frame.Bases, k.peers = tunings[k.lanes*k.size], k.bases[:], []*Kernels[T]{k}
	k.frame.Ahead.Restart()
	return k
}

// Lead has the team share the large steps that follow. Thread i works with peers[i],
// and peers[0] must be k.
func (k *Kernels[T]) Lead(t team.Team, peers []*Kernels[T]) {
	k.team, k.peers, k.plain.Watch = t, peers, t.Watch()
}

// stop counts work on so many entries, and reports whether to abandon it.
func (k *Kernels[T]) stop(entries int) bool { return k.plain.Watch.Stop(entries) }

// Finish lets go of the job's memory, and counts the scratch.
func (k *Kernels[T]) Finish(tally *memory.Tally) {
	k.plain.Finish(tally)
	for use := range k.scratch {
		memory.Count(tally, &k.scratch[use])
	}
	clear(k.bases[:])
	k.frame.Ahead.Restart()
	k.prefetchingNext = false
}

// flopsPerThread is the least work that repays waking a thread.
const flopsPerThread = 2e6

// The operations that take as long as reading a number from a stream, and as moving one from place to place.
const streamFlops, moveFlops = 16, 32

// threads returns how many threads the work is worth.
func (k *Kernels[T]) threads(flops int) int { return k.team.AtMost(flops / flopsPerThread).Size }

// inParallel runs tasks on that many threads. No task may call it again.
func (k *Kernels[T]) inParallel(threads, tasks int, do func(k *Kernels[T], task int)) {
	k.team.AtMost(threads).Each(tasks, func(thread, task int) { do(k.peers[thread], task) })
}

// temporary returns a row-major matrix in the numbered scratch array.
func (k *Kernels[T]) temporary(use, rows, cols int) matrix[T] {
	stride := interp.Padded[T](cols)
	k.scratch[use] = memory.Grown(k.scratch[use], rows*stride)
	return matrix[T]{Data: k.scratch[use][:rows*stride], Rows: rows, Cols: cols, RowStride: stride, ColStride: 1, Slack: true}
}

// bind makes data operand i of the next kernel. The strides count numbers.
func (k *Kernels[T]) bind(i int, data []T, outer, middle, inner int) {
	k.bases[i] = unsafe.Pointer(&data[0])
	k.args.Operands[i] = abi.Operand{Slot: i, Stride: [3]int{outer * k.size, middle * k.size, inner * k.size}}
}

func (k *Kernels[T]) call(kernel abi.Kernel, outer, middle, inner int) {
	k.args.Count = [3]int{outer, middle, inner}
	kernel(&k.args, &k.frame)
}

// from returns the memory from entry (i, j) on.
func from[T program.Float](m *matrix[T], i, j int) []T { return m.Data[i*m.RowStride+j*m.ColStride:] }

// block is Block for a matrix with contiguous rows or columns. It keeps the slack that
// is left, and gives some to a block that is whole vectors long.
func (k *Kernels[T]) block(m *matrix[T], i, j, rows, cols int) matrix[T] {
	start, length, whole := j, cols, m.Cols
	if m.ColStride != 1 {
		start, length, whole = i, rows, m.Rows
	}
	return matrix[T]{
		Data: from(m, i, j), Rows: rows, Cols: cols, RowStride: m.RowStride, ColStride: m.ColStride,
		Slack: length&(k.lanes-1) == 0 || m.Slack && start+length == whole && start&(k.lanes-1) == 0,
	}
}

// roomy reports whether m's rows are contiguous, and can be read and written in whole vectors.
func (k *Kernels[T]) roomy(m *matrix[T]) bool {
	return m.ColStride == 1 && (m.Slack && m.RowStride != 1 || m.Cols&(k.lanes-1) == 0)
}

// vectors returns how many vectors hold n numbers.
func (k *Kernels[T]) vectors(n int) int { return (n + k.lanes - 1) >> k.laneBits }

// half returns where to split n, at a whole number of vectors.
func (k *Kernels[T]) half(n int) int {
	unit := k.lanes
	if strip := k.strip(); n > 4*strip {
		unit = strip
	}
	return (n/2 + unit - 1) / unit * unit
}

// byColumns reports whether vectors should run down m's columns.
func byColumns[T program.Float](m *matrix[T]) bool {
	if m.Rows == 1 || m.Cols == 1 {
		return m.Rows > 1
	}
	return m.ColStride != 1
}

// A triangle says which entries of a result are wanted.
type triangle int

const (
	lower triangle = iota - 1
	full
	upper
)

func triangleOf(part program.Part) triangle {
	if part == program.Full {
		return full
	}
	return lower
}

// columns returns the wanted columns of the rows from first up to end, among n. The range
// starts at a whole number of vectors.
func (k *Kernels[T]) columns(t triangle, first, end, n int) (int, int) {
	switch t {
	case lower:
		return 0, min(n, k.vectors(end)*k.lanes)
	case upper:
		return first &^ (k.lanes - 1), n
	default:
		return 0, n
	}
}
