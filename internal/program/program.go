// Package program describes a computation on one member of a batch as a list of
// steps over a few primitives. An identity is written once, with a [Builder], and
// every backend runs it.
package program

import "math"

// A Program is an immutable list of steps with fixed shapes.
type Program struct {
	Name    string
	Element Element
	Buffers []Buffer // indexed by View.Buffer; some may be unused

	// Shared steps read and write only shared buffers. They run once, before any
	// member, and a Check that fails among them fails every member.
	Shared []Step
	// Member steps run for each member, and never write a shared buffer.
	Member []Step

	Jittered bool // whether it depends on the level of [Jitter]
	// Unhoisted is both kinds of steps in the order in which they were written.
	Unhoisted []Step

	// Careful marks a program that runs only on members that an earlier one has flagged.
	Careful bool
}

// A Buffer is a matrix that steps view. Inputs and outputs are row-major and dense,
// with one member after another. A backend lays out temporaries as it likes; they
// start with arbitrary contents.
type Buffer struct {
	Role       Role
	Rows, Cols int
	Shared     bool    // one for all members; never true of an output
	Lower      bool    // an input whose entries above the diagonal must not affect results
	Operand    int     // position among the job's inputs, or among its outputs
	Value      float64 // of a constant, which is 1×1 and shared
}

// Size returns the number of entries.
func (b Buffer) Size() int { return b.Rows * b.Cols }

// Role says where a buffer's contents come from.
type Role uint8

// Inputs and constants are only read. Outputs are only written, and only by Copy.
const (
	Temporary Role = iota
	Input
	Output
	Constant
)

// Output returns the buffer of the job's i-th output, if the program writes it.
func (p *Program) Output(i int) (Buffer, bool) {
	for _, b := range p.Buffers {
		if b.Role == Output && b.Operand == i {
			return b, true
		}
	}
	return Buffer{}, false
}

// Float is the set of element types.
type Float interface{ float64 | float32 }

// Element names a member of [Float].
type Element uint8

// The element types.
const (
	Float64 Element = iota
	Float32
)

// ElementOf returns the Element that names T.
func ElementOf[T Float]() Element {
	if _, single := any(T(0)).(float32); single {
		return Float32
	}
	return Float64
}

var elements = [...]struct {
	name                             string
	bytes                            int
	epsilon, tiny, lossGate, suspect float64
}{
	Float64: {"float64", 8, 0x1p-52, 0x1p-1022, 0x1p16, 0x1p20},
	Float32: {"float32", 4, 0x1p-23, 0x1p-126, 0x1p10, 0x1p8},
}

func (e Element) String() string { return elements[e].name }

// Bytes returns the size of one number.
func (e Element) Bytes() int { return elements[e].bytes }

// Epsilon returns ε, the gap between 1 and the next number.
func (e Element) Epsilon() float64 { return elements[e].epsilon }

// Tiny returns the least positive normal number.
func (e Element) Tiny() float64 { return elements[e].tiny }

// Tolerable returns T, the largest factor by which a shortcut may amplify rounding
// errors before its member is redone.
func (e Element) Tolerable() float64 { return elements[e].lossGate }

// PivotFloor returns (8 + √n)·ε. A pivot of an n×n matrix below this fraction of the
// terms that formed it is rounding error.
func (e Element) PivotFloor(n int) float64 { return (8 + math.Sqrt(float64(n))) * e.Epsilon() }

// SuspectLoss returns the pivot loss from which a matrix may be singular although no one pivot
// shows it. Two successive losses must then multiply to about 1/ε, so it lies well below 1/√ε.
func (e Element) SuspectLoss() float64 { return elements[e].suspect }

// Status is the outcome for one member.
type Status uint8

// The outcomes. Their numbers are what the command writes.
const (
	Solved Status = iota
	NotPositiveDefinite
	Singular
	NotFinite
	Inaccurate
)

func (s Status) String() string {
	names := [...]string{"solved", "not positive definite", "singular", "not finite", "inaccurate"}
	if int(s) >= len(names) {
		return "unknown status"
	}
	return names[s]
}
