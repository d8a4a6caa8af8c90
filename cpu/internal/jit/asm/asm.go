// Package asm encodes a small set of vector instructions for AVX-512, AVX2 and NEON.
//
// The set has no branches and no stack. A vector is one, two or four blocks of 16 bytes, and a
// truth value is a lane of ones or of zeros, so that the same instructions serve every processor.
package asm

import (
	"fmt"

	"github.com/schur/schur/internal/program"
)

// An ISA is an instruction set.
type ISA struct {
	Name      string
	Bytes     int // in a vector
	Registers int // that instructions may name; the encoder keeps one more for itself
	// MemoryArguments says whether an argument may be [InMemory].
	MemoryArguments bool
	// Extended says whether it has RsqrtEstimate, Exponent, Mantissa and Scale.
	Extended bool

	encoder func(Target) encoder
}

// The instruction sets. Any machine can encode for all of them.
var (
	AVX512 = &ISA{Name: "avx512", Bytes: 64, Registers: 31, MemoryArguments: true, Extended: true, encoder: newX86}
	AVX2   = &ISA{Name: "avx2", Bytes: 32, Registers: 15, MemoryArguments: true, encoder: newX86}
	NEON   = &ISA{Name: "neon", Bytes: 16, Registers: 31, encoder: newNEON}
)

// A Target is an instruction set and the type of its lanes.
type Target struct {
	*ISA
	Element program.Element
}

// BlockBytes is the size of a block. Shuffles within one are cheap everywhere.
const BlockBytes = 16

// Lanes returns the numbers in a vector.
func (t Target) Lanes() int { return t.Bytes / t.Element.Bytes() }

// BlockLanes returns the numbers in a block.
func (t Target) BlockLanes() int { return BlockBytes / t.Element.Bytes() }

// An Instruction sets the register To to an Op of the registers Args, any of which To may be.
type Instruction struct {
	Op    Op
	To    Register
	Args  [3]Register
	Shift uint8
	At    Address
}

// A Register is a vector register.
type Register int8

// InMemory stands for the vector at an instruction's address. One argument at most may be that:
// the second, or the third of a MulAdd or MulSub.
const InMemory Register = -1

// An Address is a distance in bytes, never negative, from a pointer.
type Address struct {
	Pointer
	Offset int32
}

// A Pointer is bases[Base] + members[Member]·Stride, where bases and members are tables of 64-bit
// numbers that the code is called with. Or it is one of the next two, which are arguments too.
type Pointer struct{ Base, Member, Stride int32 }

// The pointers to the memory that code works in, and to its constants.
var (
	Frame     = Pointer{Base: -1}
	Constants = Pointer{Base: -2}
)

// OfMember returns the same place in the member that is so much later in the table.
func (a Address) OfMember(later int) Address {
	a.Member += int32(later)
	return a
}

// Plus returns the address that is so many bytes later.
func (a Address) Plus(bytes int) Address {
	a.Offset += int32(bytes)
	return a
}

func (a Address) String() string {
	switch {
	case a.Pointer == Frame:
		return fmt.Sprintf("frame+%d", a.Offset)
	case a.Pointer == Constants:
		return fmt.Sprintf("constants+%d", a.Offset)
	case a.Stride == 0:
		return fmt.Sprintf("base%d+%d", a.Base, a.Offset)
	}
	return fmt.Sprintf("base%d[member%d]+%d", a.Base, a.Member, a.Offset)
}

type encoder interface {
	encode(*Instruction)
	bytes() []byte
}

// Assemble returns machine code, and the offset of each of its routines. A routine ends with a Return.
func (t Target) Assemble(instructions []Instruction) (code []byte, entries []int) {
	e, start := t.encoder(t), 0
	for i := range instructions {
		if e.encode(&instructions[i]); instructions[i].Op == Return {
			entries, start = append(entries, start), len(e.bytes())
		}
	}
	return e.bytes(), entries
}
