package asm

import (
	"encoding/binary"

	"github.com/schur/schur/internal/program"
)

// The arguments arrive in X0 to X3. X18 is the system's, and those from X27 are Go's.
const (
	neonFrame general = iota
	neonConstants
	neonBases
	neonMembers
	neonScratch
	neonNumber // holds what does not fit in an instruction
)

type neon struct {
	Target
	code     []byte
	pointers pointerCache
	scratch  Register
	double   uint32 // 1 for float64
}

func newNEON(t Target) encoder {
	n := &neon{Target: t, scratch: Register(t.Registers)}
	n.pointers = newPointerCache(6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 20, 21, 22, 23, 24, 25, 26)
	if t.Element == program.Float64 {
		n.double = 1
	}
	return n
}

func (n *neon) bytes() []byte { return n.code }

// neonTyped holds instructions on float32, in which bit 22 asks for float64. neonUntyped holds those that serve both.
var (
	neonTyped = [...]uint32{
		Add: 0x4E20D400, Sub: 0x4EA0D400, Mul: 0x6E20DC00, Div: 0x6E20FC00, Sqrt: 0x6EA1F800, Max: 0x4E20F400, Min: 0x4EA0F400,
		Equal: 0x4E20E400, LessEqual: 0x6E20E400, Less: 0x6EA0E400, // fcmeq, fcmge, fcmgt
		ZipLow: 0x4E803800, ZipHigh: 0x4E807800, MulAdd: 0x4E20CC00, MulSub: 0x4EA0CC00,
	}
	neonUntyped = [...]uint32{
		And: 0x4E201C00, AndNot: 0x4E601C00, Or: 0x4EA01C00, Xor: 0x6E201C00, ZipLowHalves: 0x4EC03800, ZipHighHalves: 0x4EC07800,
	}
)

const (
	bsl, bit, bif = 0x6E601C00, 0x6EA01C00, 0x6EE01C00
	shl, ushr     = 0x4F005400, 0x6F000400
	xtn, umull    = 0x0EA12800, 0x2EA0C000

	storeVector, storeUnscaled, storeLane = 0x3D800000, 0x3C800000, 0x0D008000 // str, stur, st1
	loads                                 = 1 << 22                            // makes those ldr, ldur and ld1
	ld1r, prfm                            = 0x4D40C800, 0xF9800000

	ldr, madd, addImmediate, addRegister = 0xF9400000, 0x9B000000, 0x91000000, 0x8B000000
	movz, movkHigh, ret                  = 0xD2800000, 0xF2A00000, 0xD65F03C0
)

func (n *neon) encode(in *Instruction) {
	to, a, b, bits := in.To, in.Args[0], in.Args[1], uint32(8*n.Element.Bytes())
	switch in.Op {
	case Load, LoadBlocks:
		n.moveVector(loads, to, in.At)
	case Store, StoreBlocks:
		n.moveVector(0, a, in.At)
	case LoadLanes:
		n.moveLanes(loads, to, in.At)
	case StoreLanes:
		n.moveLanes(0, a, in.At)
	case Splat:
		emit(n, ld1r|n.double<<10, to, n.exactly(in.At), 0)
	case Prefetch:
		emit(n, prfm, general(0), n.exactly(in.At), 0)
	case Sqrt:
		emit(n, n.typed(Sqrt), to, a, 0)
	case ShiftLeft:
		emit(n, shl|(bits+uint32(in.Shift))<<16, to, a, 0)
	case ShiftRight:
		emit(n, ushr|(2*bits-uint32(in.Shift))<<16, to, a, 0)
	case Add, Sub, Mul, Div, Max, Min, Equal, ZipLow, ZipHigh:
		emit(n, n.typed(in.Op), to, a, b)
	case Less, LessEqual:
		emit(n, n.typed(in.Op), to, b, a)
	case And, Or, Xor, ZipLowHalves, ZipHighHalves:
		emit(n, neonUntyped[in.Op], to, a, b)
	case AndNot:
		emit(n, neonUntyped[in.Op], to, b, a)
	case MulWide:
		emit(n, xtn, n.scratch, a, 0)
		emit(n, xtn, to, b, 0)
		emit(n, umull, to, n.scratch, to)
	case MulAdd, MulSub:
		n.fused(in)
	case Select:
		n.choose(in)
	case Return:
		n.word(ret)
		n.pointers.forget()
	default:
		panic("asm: NEON has no " + in.Op.String())
	}
}

func (n *neon) word(w uint32) { n.code = binary.LittleEndian.AppendUint32(n.code, w) }

// emit fills in the fields that the manual calls Rd, Rn and Rm.
func emit[D, S Register | general](n *neon, w uint32, rd D, rn, rm S) {
	n.word(w | uint32(rm)<<16 | uint32(rn)<<5 | uint32(rd))
}

func (n *neon) typed(op Op) uint32 { return neonTyped[op] | n.double<<22 }

func (n *neon) move(to, from Register) {
	if to != from {
		emit(n, neonUntyped[Or], to, from, from)
	}
}

// fused works round an instruction that always overwrites c.
func (n *neon) fused(in *Instruction) {
	a, b, c, sum := in.Args[0], in.Args[1], in.Args[2], in.To
	if sum != c && (sum == a || sum == b) {
		sum = n.scratch
	}
	n.move(sum, c)
	emit(n, n.typed(in.Op), sum, a, b)
	n.move(in.To, sum)
}

func (n *neon) choose(in *Instruction) {
	switch truth, yes, no := in.Args[0], in.Args[1], in.Args[2]; in.To {
	case no:
		emit(n, bit, no, yes, truth)
	case yes:
		emit(n, bif, yes, no, truth)
	default:
		n.move(in.To, truth)
		emit(n, bsl, in.To, yes, no)
	}
}

func (n *neon) moveVector(direction uint32, r Register, at Address) {
	switch offset := uint32(at.Offset); {
	case offset%BlockBytes == 0 && offset/BlockBytes < 1<<12:
		emit(n, storeVector|direction|offset/BlockBytes<<10, r, n.pointer(at.Pointer), 0)
	case offset < 1<<8:
		emit(n, storeUnscaled|direction|offset<<12, r, n.pointer(at.Pointer), 0)
	default:
		emit(n, storeVector|direction, r, n.exactly(at), 0)
	}
}

func (n *neon) moveLanes(direction uint32, r Register, at Address) {
	for lane := range n.Lanes() {
		word := uint32(lane) << n.double // the lane's place, in units of 32 bits
		emit(n, storeLane|direction|word>>1<<30|word&1<<12|n.double<<10, r, n.exactly(at.OfMember(lane)), 0)
	}
}

// exactly returns a register that holds the address, for an instruction that takes no offset.
func (n *neon) exactly(at Address) general {
	switch p := n.pointer(at.Pointer); {
	case at.Offset == 0:
		return p
	case at.Offset < 1<<12:
		emit(n, addImmediate|uint32(at.Offset)<<10, neonScratch, p, 0)
	default:
		emit(n, addRegister, neonScratch, p, n.number(at.Offset))
	}
	return neonScratch
}

func (n *neon) pointer(p Pointer) general {
	switch p {
	case Frame:
		return neonFrame
	case Constants:
		return neonConstants
	}
	r, held := n.pointers.find(p)
	if held {
		return r
	}
	n.lookUp(r, neonBases, p.Base)
	if p.Stride != 0 {
		n.lookUp(neonScratch, neonMembers, p.Member)
		emit(n, madd|uint32(r)<<10, r, neonScratch, n.number(p.Stride))
	}
	return r
}

func (n *neon) lookUp(to, table general, index int32) {
	if index >= 1<<12 {
		const ldrIndexed = 0xF8607800
		emit(n, ldrIndexed, to, table, n.number(index))
		return
	}
	emit(n, ldr|uint32(index)<<10, to, table, 0)
}

func (n *neon) number(x int32) general {
	n.word(movz | uint32(x)&0xFFFF<<5 | uint32(neonNumber))
	if x >= 1<<16 {
		n.word(movkHigh | uint32(x)>>16<<5 | uint32(neonNumber))
	}
	return neonNumber
}
