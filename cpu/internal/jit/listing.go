package jit

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
)

// A listing is vector instructions that have no registers yet.
type listing struct {
	asm.Target
	instructions []instruction
	constants    []byte
	groups       int // the vectors of members that it works on
	frameBytes   int // in use, before any spills

	loaded map[uint64]value // the constants, by the bits of a lane
}

// A value is the result of an instruction, named by its index.
type value int32

type instruction struct {
	op    asm.Op
	shift uint8
	args  [3]value
	at    asm.Address
}

func (in *instruction) arguments() []value { return in.args[:in.op.Arity()] }

func (in *instruction) isConstant() bool { return in.op == asm.Load && in.at.Pointer == asm.Constants }

func newListing(t asm.Target) *listing {
	return &listing{Target: t, groups: 1, loaded: map[uint64]value{}}
}

func (l *listing) emit(in instruction) value {
	l.instructions = append(l.instructions, in)
	return value(len(l.instructions) - 1)
}

func (l *listing) apply(op asm.Op, args ...value) value { return l.access(op, asm.Address{}, args...) }

func (l *listing) access(op asm.Op, at asm.Address, args ...value) value {
	in := instruction{op: op, at: at}
	copy(in.args[:], args)
	return l.emit(in)
}

func (l *listing) shifted(op asm.Op, a value, by int) value {
	return l.emit(instruction{op: op, args: [3]value{a}, shift: uint8(by)})
}

func (l *listing) endRoutine() { l.apply(asm.Return) }

// reserve returns the place of so many new vectors in the frame.
func (l *listing) reserve(vectors int) asm.Address {
	at := asm.Address{Pointer: asm.Frame, Offset: int32(l.frameBytes)}
	l.frameBytes += vectors * l.Bytes
	return at
}

// bits returns a constant by its bits, and number by its value.
func (l *listing) bits(lane uint64) value {
	v, known := l.loaded[lane]
	if !known {
		v = l.access(asm.Load, asm.Address{Pointer: asm.Constants, Offset: int32(len(l.constants))})
		l.loaded[lane] = v
		for range l.Bytes / 8 {
			l.constants = binary.LittleEndian.AppendUint64(l.constants, typed(l, lane, lane<<32|lane))
		}
	}
	return v
}

func (l *listing) number(x float64) value {
	return l.bits(typed(l, math.Float64bits(x), uint64(math.Float32bits(float32(x)))))
}

// typed chooses by the type of the lanes.
func typed[V any](l *listing, double, single V) V {
	if l.Element == program.Float32 {
		return single
	}
	return double
}

// routineLengths counts the instructions of each routine.
func (l *listing) routineLengths() (lengths []int) {
	start := 0
	for i, in := range l.instructions {
		if in.op == asm.Return {
			lengths, start = append(lengths, i-start), i+1
		}
	}
	return lengths
}

// String lists the instructions, one to a line.
func (l *listing) String() string {
	var text strings.Builder
	for v, in := range l.instructions {
		if in.op.HasResult() {
			fmt.Fprintf(&text, "v%d = ", v)
		}
		fmt.Fprint(&text, in.op)
		for _, arg := range in.arguments() {
			fmt.Fprintf(&text, " v%d", arg)
		}
		switch {
		case in.op.Accesses():
			fmt.Fprint(&text, " ", in.at)
		case in.shift > 0:
			fmt.Fprint(&text, " ", in.shift)
		}
		fmt.Fprintln(&text)
	}
	return text.String()
}
