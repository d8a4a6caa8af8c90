// Package unroll turns a program into scalar code for one member.
//
// It runs the member steps symbolically. Each entry of each matrix becomes a value that is
// assigned once, so copies, transposes and views vanish, and pivoting becomes selects. What is
// left is straight-line arithmetic, with real loops only where unrolling them would be too long.
// A backend can give that to a vector lane or to a GPU thread.
package unroll

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Code is what one member does.
type Code struct {
	Program      *program.Program
	Instructions []Instruction
	Windows      []Window
}

// A Value is the result of an instruction, named by its index. One that is made within a loop
// is used only there: what a loop carries or leaves behind goes through a temporary buffer.
type Value int32

// An Instruction applies an Op to earlier values.
type Instruction struct {
	Op     Op
	Status program.Status // Check
	Args   [3]Value       // the first Op.Arity() of them
	Place  Place          // Load, Store
	Stream int32          // Draw
	Count  int            // Loop: the turns; Draw: the entry
	Number float64        // Const; Check: the bound
}

// A Place is an entry of a buffer, as it is at the first turn of the enclosing loops.
type Place struct{ Window, Row, Col int32 }

// A Window is a buffer, and how far each turn of the loop at each depth moves the places in it.
type Window struct {
	Buffer int
	Moves  [program.MaxDepth]program.Point
}

// Moving reports whether the window depends on a loop's counter.
func (w Window) Moving() bool { return w.Moves != [program.MaxDepth]program.Point{} }

// Op names an operation on the arguments a, b and c. Arithmetic is in the program's element type.
type Op uint8

// The comparisons give truth values, which only Select reads.
const (
	Const     Op = iota // Number
	Load                // the entry at Place
	Draw                // program.Draw(seed, member, Stream, Count); never in a loop
	Neg                 // −a
	Abs                 // |a|
	Sqrt                // √a
	Rsqrt               // 1/√a to two roundings; for a = 0 or +∞ it may be NaN
	Exp                 // eᵃ
	Erfcx               // exp(a²)·erfc(a)
	Binade              // as program.Binade
	Exponent            // ⌊log₂|a|⌋, which for 0, ±∞ and NaN is log₂|a|
	Mantissa            // |a|/2^Exponent(a), in [1, 2); any of those for 0 and ±∞, or NaN too for NaN
	Root                // √a, given b = Rsqrt(a); anything unless a is positive and finite
	Log                 // ln(a·2ᵇ)
	Add                 // a + b
	Sub                 // a − b
	Mul                 // a·b
	Div                 // a/b
	Max                 // the greater, or NaN if either is
	Min                 // the lesser, or NaN if either is
	Less                // a < b
	LessEqual           // a ≤ b
	Equal               // a = b
	MulAdd              // c + a·b, rounded once
	MulSub              // c − a·b, rounded once
	Select              // b if a is true, else c
	Store               // sets the entry at Place to a
	Check               // fails the member with Status unless a ≤ Number; the first failure counts
	Loop                // runs what follows Count times, at least once, up to its End
	End
)

var ops = [...]struct {
	name  string
	arity int
}{
	Const: {"const", 0}, Load: {"load", 0}, Draw: {"draw", 0},
	Neg: {"neg", 1}, Abs: {"abs", 1}, Sqrt: {"sqrt", 1}, Rsqrt: {"rsqrt", 1}, Exp: {"exp", 1}, Erfcx: {"erfcx", 1},
	Binade: {"binade", 1}, Exponent: {"exponent", 1}, Mantissa: {"mantissa", 1},
	Root: {"root", 2}, Log: {"log", 2}, Add: {"add", 2}, Sub: {"sub", 2}, Mul: {"mul", 2}, Div: {"div", 2}, Max: {"max", 2}, Min: {"min", 2},
	Less: {"less", 2}, LessEqual: {"lessequal", 2}, Equal: {"equal", 2},
	MulAdd: {"muladd", 3}, MulSub: {"mulsub", 3}, Select: {"select", 3},
	Store: {"store", 1}, Check: {"check", 1}, Loop: {"loop", 0}, End: {"end", 0},
}

func (op Op) String() string { return ops[op].name }

// Arity returns the number of arguments.
func (op Op) Arity() int { return ops[op].arity }

// Undecided is the status of a member for which [Options.SkipZeros] skipped 0·x, where x was
// NaN or infinite. Its results mean nothing, and it must be run again in some other way.
const Undecided program.Status = math.MaxUint8
