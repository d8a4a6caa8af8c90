package asm

import "encoding/binary"

// A form is what identifies a vector instruction. AVX2 spells it with a VEX prefix, and AVX-512 with EVEX.
type form struct{ prefix, opcodeMap, opcode, w byte }

// forms holds an instruction for each program.Element: float64, and then float32.
type forms [2]form

const (
	noPrefix, p66, pF3, pF2 = 0, 1, 2, 3
	map0F, map0F38, map0F3A = 1, 2, 3
	w0, w1, evexW1          = 0, 1, 2 // the last is 0 under VEX
)

// packed returns the forms of an instruction that dates from SSE, and byWidth those of a later one.
func packed(opcode byte) forms {
	return forms{{p66, map0F, opcode, evexW1}, {noPrefix, map0F, opcode, w0}}
}

func byWidth(opcodeMap, opcode byte) forms {
	return forms{{p66, opcodeMap, opcode, w1}, {p66, opcodeMap, opcode, w0}}
}

func both(f form) forms { return forms{f, f} }

// An operand is what the r/m field names: a vector register, or memory at an offset from a general one.
type operand struct {
	register byte
	offset   int32
	size     int32 // of the memory; 0 for a vector register
}

func direct(r Register) operand { return operand{register: byte(r)} }

func indirect(r general, offset int32, size int) operand {
	return operand{byte(r), offset, int32(size)}
}

// inverted returns the complement of a bit of a register's number, which is how both prefixes hold it.
func inverted(register byte, bit int) byte { return ^register >> bit & 1 }

// vector emits an instruction on vectors of so many bytes. It has the operands reg, source and rm,
// and one that lacks a source takes 0.
func (x *x86) vector(f form, bytes int, reg, source Register, rm operand, immediate []byte) {
	r, v, length, unit := byte(reg), byte(source), byte(bytes/32), int32(1)
	tail := ^v&15<<3 | f.prefix
	switch {
	case bytes == 64 || r|v|rm.register >= 16:
		unit = rm.size
		x.code = append(x.code, 0x62,
			inverted(r, 3)<<7|inverted(rm.register, 4)<<6|inverted(rm.register, 3)<<5|inverted(r, 4)<<4|f.opcodeMap,
			min(f.w, 1)<<7|1<<2|tail,
			length<<5|inverted(v, 4)<<3)
	case f.opcodeMap == map0F && f.w != w1 && rm.register < 8:
		x.code = append(x.code, 0xC5, inverted(r, 3)<<7|length<<2|tail)
	default:
		x.code = append(x.code, 0xC4, inverted(r, 3)<<7|1<<6|inverted(rm.register, 3)<<5|f.opcodeMap, f.w&1<<7|length<<2|tail)
	}
	x.code = append(x.code, f.opcode)
	x.modRM(r, rm, unit)
	x.code = append(x.code, immediate...)
}

// scalar emits an instruction on a general register, of 64 bits if it is wide, and memory.
func (x *x86) scalar(wide bool, opcode []byte, reg general, rm operand) {
	rex := byte(reg)>>3<<2 | rm.register>>3
	if wide {
		rex |= 1 << 3
	}
	if rex != 0 {
		x.code = append(x.code, 0x40|rex)
	}
	x.code = append(x.code, opcode...)
	x.modRM(byte(reg), rm, 1)
}

// modRM emits the operands. An offset of one byte counts in the given unit.
func (x *x86) modRM(reg byte, rm operand, unit int32) {
	const noOffset, shortOffset, longOffset, registers = 0x00, 0x40, 0x80, 0xC0
	const needsIndex, needsOffset, noIndex = 4, 5, 0x24 // the bases R12 and R13 are special
	base, mode := rm.register&7, byte(longOffset)
	switch {
	case rm.size == 0:
		mode = registers
	case rm.offset == 0 && base != needsOffset:
		mode = noOffset
	case rm.offset%unit == 0 && rm.offset/unit < 128:
		mode = shortOffset
	}
	x.code = append(x.code, mode|reg&7<<3|base)
	if mode != registers && base == needsIndex {
		x.code = append(x.code, noIndex)
	}
	switch mode {
	case shortOffset:
		x.code = append(x.code, byte(rm.offset/unit))
	case longOffset:
		x.int32(rm.offset)
	}
}

func (x *x86) int32(n int32) { x.code = binary.LittleEndian.AppendUint32(x.code, uint32(n)) }
