// Package jit compiles unrolled code to machine code at run time, with a member in each lane.
//
//	unroll.Code → lower → prune → interleave → prefetch → allocate → asm → executable
//
// The machine code has no branches. It is a few straight routines, and a [Thread] calls them for
// each tile of members and each turn of a loop. So Go keeps the loops, the scheduler never waits
// long, and nothing is kept in a register between calls: it is all in the thread's frame.
package jit

import (
	"errors"
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// A Compiler makes code for one instruction set.
type Compiler struct {
	*asm.ISA
	normals *machineCode
}

// NewCompiler returns an error if the system will not run code that is made at run time.
func NewCompiler(isa *asm.ISA) (*Compiler, error) {
	normals, err := compileNormals(isa)
	if err != nil {
		return nil, err
	}
	return &Compiler{isa, normals}, nil
}

// Code is a program's member steps, for tiles of one size.
type Code struct {
	*machineCode
	layout
	normals *machineCode
	ahead   int // how many members beyond a tile it prefetches
}

const (
	mostTemporaryBytes = 64 << 20 // of one vector of members
	mostOperandBytes   = 1 << 29  // of one member, so that every offset fits in 32 bits
)

// Strides gives the distances between a shared temporary's rows and between its columns.
type Strides func(buffer int) (row, col int)

// Compile returns the code for a stream of tiles or, if oneVector, for no more members than fill
// that. Both give the same results. It is an error if the system refuses, or the members are huge.
func (c *Compiler) Compile(source *unroll.Code, strides Strides, oneVector bool) (code *Code, err error) {
	code = &Code{normals: c.normals}
	var l *listing
	l, code.layout = lower(source, asm.Target{ISA: c.ISA, Element: source.Program.Element}, strides)
	if l.frameBytes > mostTemporaryBytes || slices.ContainsFunc(code.windows, func(w window) bool { return w.bytes > mostOperandBytes }) {
		return nil, errors.New("the members are too large for machine code")
	}
	l.prune()
	if !oneVector {
		l.interleave(l.groupsWorthInterleaving(code.looping))
		code.widen(l.groups)
		code.ahead = l.prefetch(code.looping)
	}
	if code.machineCode, err = l.finish(); err != nil {
		return nil, err
	}
	return code, nil
}

// machineCode is a listing that can be called.
type machineCode struct {
	executable *executable.Code
	routines   []routine
	constants  []byte
	members    int // in a tile
	frameBytes int
}

type routine struct{ offset, length int }

func (l *listing) finish() (*machineCode, error) {
	instructions, frameBytes := l.allocate()
	bytes, offsets := l.Assemble(instructions)
	loaded, err := executable.Load(bytes)
	if err != nil {
		return nil, err
	}
	m := &machineCode{executable: loaded, members: l.groups * l.Lanes(), frameBytes: frameBytes}
	for i, length := range l.routineLengths() {
		m.routines = append(m.routines, routine{offsets[i], length})
	}
	m.constants = memory.Bytes(memory.Aligned[float64](len(l.constants)/program.Float64.Bytes() + 1))
	copy(m.constants, l.constants)
	return m, nil
}

// Members returns the size of a tile.
func (c *Code) Members() int { return c.members }

// FrameBytes returns the memory that a thread needs.
func (c *Code) FrameBytes() int { return c.frameBytes }
