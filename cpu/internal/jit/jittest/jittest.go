// Package jittest is a plain model of the instructions of package asm, so that tests can run
// the code for any instruction set on any machine.
package jittest

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/cpu/internal/simd"
)

// Require skips the test unless this machine runs machine code for the instruction set.
func Require(t *testing.T, isa *asm.ISA) {
	if _, err := executable.Load([]byte{0}); err != nil {
		t.Skip(err)
	}
	for _, available := range simd.All() {
		if available.Name == isa.Name {
			return
		}
	}
	t.Skip("this processor lacks ", isa.Name)
}

// A Model is a processor and its memory.
type Model struct {
	asm.Target
	Frame, Constants []byte
	Bases            map[int32][]byte
	Members          []int

	registers map[asm.Register][]byte
}

// Run panics if an instruction reads a register that holds nothing, or leaves its memory.
func (m *Model) Run(instructions []asm.Instruction) {
	m.registers = map[asm.Register][]byte{}
	for _, in := range instructions {
		var args [3][]byte
		for i, r := range in.Args[:in.Op.Arity()] {
			if args[i] = m.registers[r]; r == asm.InMemory && m.MemoryArguments && (i == 1 || i == 2 && in.Op.Fused()) {
				args[i] = m.memory(in.At)
			}
			args[i] = args[i][:m.Bytes]
		}
		result := make([]byte, m.Bytes)
		switch {
		case in.Op == asm.Return:
			clear(m.registers)
		case in.Op == asm.Prefetch:
		case in.Op.Accesses():
			m.transfer(in, result, args[0])
		default:
			m.compute(in, result, args)
		}
		if in.Op.HasResult() {
			m.registers[in.To] = result
		}
	}
}

func (m *Model) memory(at asm.Address) []byte {
	switch at.Pointer {
	case asm.Frame:
		return m.Frame[at.Offset:]
	case asm.Constants:
		return m.Constants[at.Offset:]
	}
	return m.Bases[at.Base][m.Members[at.Member]*int(at.Stride)+int(at.Offset):]
}

func (m *Model) transfer(in asm.Instruction, loaded, stored []byte) {
	size := m.Element.Bytes()
	switch in.Op {
	case asm.Load, asm.Store:
		size = m.Bytes
	case asm.LoadBlocks, asm.StoreBlocks:
		size = asm.BlockBytes
	}
	for start := 0; start < m.Bytes; start += size {
		at := in.At
		if in.Op != asm.Splat {
			at = at.OfMember(start / m.Element.Bytes())
		}
		if part := m.memory(at)[:size]; in.Op.HasResult() {
			copy(loaded[start:], part)
		} else {
			copy(part, stored[start:])
		}
	}
}

func (m *Model) compute(in asm.Instruction, result []byte, args [3][]byte) {
	size := m.Element.Bytes()
	if in.Op == asm.MulWide || in.Op == asm.ZipLowHalves || in.Op == asm.ZipHighHalves {
		size = 8
	}
	for start := 0; start < m.Bytes; start += size {
		var lanes [3]uint64
		for i, arg := range args[:in.Op.Arity()] {
			lanes[i] = bitsOf(arg[start:][:size])
		}
		if in.Op >= asm.ZipLow && in.Op <= asm.ZipHighHalves {
			lane, half := start%asm.BlockBytes/size, int(in.Op-asm.ZipLow)%2
			lanes[0] = bitsOf(args[lane%2][start-lane*size+half*asm.BlockBytes/2+lane/2*size:][:size])
		}
		copy(result[start:][:size], binary.LittleEndian.AppendUint64(nil, m.lane(in, lanes[0], lanes[1], lanes[2])))
	}
}

func (m *Model) lane(in asm.Instruction, a, b, c uint64) uint64 {
	x, y, z := m.number(a), m.number(b), m.number(c)
	switch in.Op {
	case asm.ShiftLeft:
		return a << in.Shift
	case asm.ShiftRight:
		return a >> in.Shift
	case asm.And:
		return a & b
	case asm.AndNot:
		return b &^ a
	case asm.Or:
		return a | b
	case asm.Xor:
		return a ^ b
	case asm.MulWide:
		return uint64(uint32(a)) * uint64(uint32(b))
	case asm.Select:
		return a&b | c&^a
	case asm.ZipLow, asm.ZipHigh, asm.ZipLowHalves, asm.ZipHighHalves:
		return a
	case asm.Less, asm.LessEqual, asm.Equal:
		if x < y && in.Op != asm.Equal || x == y && in.Op != asm.Less {
			return math.MaxUint64
		}
		return 0
	}
	result := arithmetic(in.Op, x, y, z)
	if m.Element.Bytes() == 4 {
		return uint64(math.Float32bits(float32(result)))
	}
	return math.Float64bits(result)
}

func arithmetic(op asm.Op, a, b, c float64) float64 {
	switch op {
	case asm.Sqrt:
		return math.Sqrt(a)
	case asm.RsqrtEstimate: // as poor as it may be
		return (1 + 0x1p-14*math.Cos(float64(math.Float64bits(a)%1000))) / math.Sqrt(a)
	case asm.Exponent:
		return math.Logb(a)
	case asm.Mantissa:
		fraction, _ := math.Frexp(math.Abs(a))
		return min(max(2*fraction, 1), 2)
	case asm.Add:
		return a + b
	case asm.Sub:
		return a - b
	case asm.Mul:
		return a * b
	case asm.Div:
		return a / b
	case asm.Max, asm.Min:
		if op == asm.Max && a > b || op == asm.Min && a < b {
			return a
		}
		return b
	case asm.Scale:
		return math.Ldexp(a, int(b))
	case asm.MulAdd:
		return math.FMA(a, b, c)
	case asm.MulSub:
		return math.FMA(-a, b, c)
	}
	panic("jittest: unknown operation")
}

func bitsOf(lane []byte) uint64 {
	if len(lane) == 4 {
		return uint64(binary.LittleEndian.Uint32(lane))
	}
	return binary.LittleEndian.Uint64(lane)
}

func (m *Model) number(bits uint64) float64 {
	if m.Element.Bytes() == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// Numbers reads memory as lanes.
func (m *Model) Numbers(data []byte) (numbers []float64) {
	for size := m.Element.Bytes(); len(data) >= size; data = data[size:] {
		numbers = append(numbers, m.number(bitsOf(data[:size])))
	}
	return numbers
}
