// Package abi defines what Go hands to the vector kernels. The generator reads the
// layout of these types, so the two sides cannot drift apart.
package abi

import (
	"unsafe"

	"github.com/schur/schur/cpu/internal/team"
)

// A Kernel is a leaf function in assembly. Go cannot preempt it, so a call should take
// well under a millisecond.
type Kernel func(*Args, *Frame)

// Args says what one call of a kernel does. It holds no addresses of data, so it can be
// prepared once and used by every thread. [Set] says how each kernel reads it.
type Args struct {
	Operands [4]Operand
	Count    [3]int // of each loop, outermost first
	Tail     int    // numbers in a last, partial vector
	Grow     int    // added to the innermost count after each turn of the middle loop
	Scalar   float64
	Keep     bool // combine with what the result holds
	Table    *int32
}

// An Operand is at Frame.Bases[Slot] + Offset. All distances are in bytes.
type Operand struct {
	Slot, Offset int
	Stride       [3]int
}

// Limits on a tile of members.
const (
	MaxGroups = 16
	MaxLanes  = 16
)

// A Frame is the state of one thread.
type Frame struct {
	Bases []unsafe.Pointer

	Ahead Prefetcher

	// The member in each lane of each group is First plus an entry of Members, which must
	// be below 2³². If Consecutive, those are 0, 1, 2, ….
	First       int
	Members     [MaxGroups * MaxLanes]int
	Consecutive bool
	// Failed gains a bit for each lane that fails a check, and AnyFailed gains all of them.
	Failed    [MaxGroups]uint32
	AnyFailed uint32

	// Watch is for the kernels that are written in Go.
	Watch team.Watch
}

// The ways to read an operand, which index the tables of a [Set].
const (
	Vector = 0
	Splat  = 1 // one number, repeated in every lane
	// AcrossGroups is for a Product or Solve block whose rows, two or more, are consecutive groups
	// of members. In every operand, B and D too, a row's vector follows that of the row before.
	AcrossGroups = 2
)

// Blocks holds a kernel for each way to read B, and each block of i+1 rows and j+1 columns.
type Blocks [3][4][6]Kernel

// A Set is the kernels for one instruction set and one element type.
type Set struct {
	Lanes int // numbers in a vector
	// Rows and Cols give the largest block, for each way to read B. AcrossGroups has Vector's columns.
	Rows [3]int
	Cols [2]int

	// The block kernels work on a small matrix C of vectors, Count[0] times over. Their
	// operands are C, A, B and D, with the strides (repeat, i, j), (repeat, i, k),
	// (repeat, j, k) and (repeat, –, next). D is read as B is. The sums run over Count[1] values of k.

	// Product sets Cᵢⱼ to ΣAᵢₖBⱼₖ, or with Keep adds Scalar times that. It has no D.
	Product Blocks
	// Line is Product for one column of i+1 adjacent vectors, with B read as splats.
	// It is taller than the blocks, whose single column has too few sums to keep the processor busy.
	Line [LongestLine]Kernel
	// LowerProduct is Product for the lower triangle of a square block of j+1 rows.
	LowerProduct [4]Kernel
	// Weighted and LowerWeighted multiply each term by Dₖ.
	Weighted      Blocks
	LowerWeighted [4]Kernel
	// Distance is Product with ((Aᵢₖ − Bⱼₖ)·Dₖ)² for a term, and at most DistanceCols columns.
	Distance Blocks
	// Solve sets C to (C − ABᵀ)·T⁻ᵀ. The lower triangle T is the next columns of B, and D
	// holds the reciprocals of its diagonal.
	Solve Blocks
	// Factor sets the lower triangle of C to L = chol(C − AAᵀ), D to the reciprocals of its
	// diagonal, and the vector B to the greatest Cⱼⱼ/Lⱼⱼ², counting B itself with Keep.
	Factor [4]Kernel

	// Map sets operand 0 to a function of the others in three nested loops, the innermost
	// followed by Tail numbers. It is indexed by program.Func, and then by a bit for each
	// operand that is a Splat.
	Map [32][8]Kernel
	// Copy is Map with no function.
	Copy [8]Kernel
	// Strip copies Count[0] rows of i+1 vectors from operand 1 to operand 0. WeightedStrip
	// multiplies each row by the next number of operand 2.
	Strip, WeightedStrip [4]Kernel

	// Reduce sets operand 0 to a reduction of operands 1 and 2 over the innermost of three
	// loops, lane by lane. It is indexed by program.Reduction and the way to read operand 2.
	Reduce [8][2]Kernel
	// ReduceAcross goes on through Tail numbers and across the lanes, to one number.
	ReduceAcross [8][2]Kernel

	// Load moves numbers from the members of a batch (operand 1) into the lanes of Count[0]
	// groups (operand 0), and Store moves them back, failing any lane that is not finite if
	// Keep is set. Table describes Count[1] runs of Tail consecutive numbers: for each, its
	// place in a member, then Lanes places in a group. Both are indexed by Tail.
	Load, Store [MaxLanes + 1]Kernel
	// Check fails each lane of Count[0] groups unless operand 0 ≤ Scalar.
	Check Kernel

	// Transpose sets Count[0] square blocks of operand 0 to the transposes of those of
	// operand 1. The strides are (block, row).
	Transpose Kernel
	// ListAddresses sets n addresses to base plus each of n offsets. It may overrun both by a vector.
	ListAddresses func(addresses *uintptr, base uintptr, offsets *int32, n int)
	// Peak adds Scalar² to each of PeakSums vectors, Count[0] times, and sets operand 0 to their total.
	Peak Kernel
}

// PeakSums is how many independent sums keep every FMA unit busy.
const PeakSums = 12

// LongestLine is the height of the tallest Line kernel.
const LongestLine = 8

// DistanceCols is the width of the widest Distance kernel.
const DistanceCols = 2
