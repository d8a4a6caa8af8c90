package asm

// This file chooses the x86 instructions for each Op, and x86_encoding.go spells them in bytes.

// The arguments arrive in these registers. RSP and RBP are Go's.
const (
	x86Members   general = 1 // RCX
	x86Bases     general = 2 // RDX
	x86Constants general = 6 // RSI
	x86Frame     general = 7 // RDI
)

type x86 struct {
	Target
	code     []byte
	pointers pointerCache
	scratch  Register
}

func newX86(t Target) encoder {
	return &x86{Target: t, pointers: newPointerCache(0, 3, 8, 9, 10, 11, 12, 13, 14, 15), scratch: Register(t.Registers)}
}

func (x *x86) bytes() []byte { return x.code }

// x86Forms holds the instruction that does each Op, or the main part of it.
var x86Forms = [...]forms{
	Load: packed(0x10), Store: packed(0x11), Splat: {{p66, map0F38, 0x19, evexW1}, {p66, map0F38, 0x18, w0}},
	Sqrt: packed(0x51), Add: packed(0x58), Mul: packed(0x59), Sub: packed(0x5C), Min: packed(0x5D), Div: packed(0x5E), Max: packed(0x5F),
	And: packed(0x54), AndNot: packed(0x55), Or: packed(0x56), Xor: packed(0x57),
	ZipLow: packed(0x14), ZipHigh: packed(0x15), ZipLowHalves: both(packed(0x14)[0]), ZipHighHalves: both(packed(0x15)[0]),
	RsqrtEstimate: byWidth(map0F38, 0x4E), Exponent: byWidth(map0F38, 0x42), Mantissa: byWidth(map0F3A, 0x26), Scale: byWidth(map0F38, 0x2C),
	MulWide: both(form{p66, map0F, 0xF4, evexW1}), MulAdd: byWidth(map0F38, 0x98), MulSub: byWidth(map0F38, 0x9C),
}

var (
	vmova     = packed(0x28)
	vcmp      = packed(0xC2)
	vshift    = forms{{p66, map0F, 0x73, evexW1}, {p66, map0F, 0x72, w0}}
	vblendv   = forms{{p66, map0F3A, 0x4B, w0}, {p66, map0F3A, 0x4A, w0}}
	vpternlog = byWidth(map0F3A, 0x25)
	vpmovm2   = forms{{pF3, map0F38, 0x38, w1}, {pF3, map0F38, 0x38, w0}}

	loadLowLane   = forms{{pF2, map0F, 0x10, evexW1}, {pF3, map0F, 0x10, w0}} // vmovsd, vmovss
	storeLowLane  = forms{{pF2, map0F, 0x11, evexW1}, {pF3, map0F, 0x11, w0}}
	insertLane    = forms{{p66, map0F, 0x16, evexW1}, {p66, map0F3A, 0x21, w0}} // vmovhpd, vinsertps
	extractLane   = forms{{p66, map0F, 0x17, evexW1}, {p66, map0F3A, 0x17, w0}} // vmovhpd, vextractps
	insertBlock   = both(form{p66, map0F3A, 0x18, w0})                          // vinsertf128, vinsertf32x4
	extractBlock  = both(form{p66, map0F3A, 0x19, w0})
	x86Predicates = [...]byte{Equal: 0x00, Less: 0x11, LessEqual: 0x12} // ordered and quiet
)

func (x *x86) encode(in *Instruction) {
	to, a := in.To, in.Args[0]
	switch in.Op {
	case Load:
		x.whole(x86Forms[Load], to, 0, x.memory(in.At, x.Bytes))
	case Store:
		x.whole(x86Forms[Store], a, 0, x.memory(in.At, x.Bytes))
	case Splat:
		x.whole(x86Forms[Splat], to, 0, x.memory(in.At, x.Element.Bytes()))
	case LoadLanes:
		x.loadLanes(to, in.At)
	case StoreLanes:
		x.storeLanes(a, in.At)
	case LoadBlocks:
		x.moveBlocks(x86Forms[Load], insertBlock, to, to, in.At)
	case StoreBlocks:
		x.moveBlocks(x86Forms[Store], extractBlock, a, 0, in.At)
	case Sqrt, RsqrtEstimate, Exponent:
		x.whole(x86Forms[in.Op], to, 0, direct(a))
	case Mantissa:
		const positiveFromOneToTwo = 0b0100
		x.whole(x86Forms[in.Op], to, 0, direct(a), positiveFromOneToTwo)
	case ShiftLeft:
		x.whole(vshift, 6, to, direct(a), in.Shift)
	case ShiftRight:
		x.whole(vshift, 2, to, direct(a), in.Shift)
	case Less, LessEqual, Equal:
		x.compare(in)
	case MulAdd, MulSub:
		x.fused(in)
	case Select:
		x.choose(in)
	case Prefetch:
		x.scalar(false, []byte{0x0F, 0x18}, 1, x.memory(in.At, 1)) // prefetcht0
	case Return:
		x.code = append(x.code, 0xC5, 0xF8, 0x77, 0xC3) // vzeroupper, ret
		x.pointers.forget()
	default:
		x.whole(x86Forms[in.Op], to, a, x.argument(in, 1))
	}
}

func (x *x86) hasMasks() bool { return x.Bytes == 64 }

// whole emits an instruction on whole vectors, and low one on their first blocks.
func (x *x86) whole(f forms, reg, source Register, rm operand, immediate ...byte) {
	x.vector(f[x.Element], x.Bytes, reg, source, rm, immediate)
}

func (x *x86) low(f forms, reg, source Register, rm operand, immediate ...byte) {
	x.vector(f[x.Element], BlockBytes, reg, source, rm, immediate)
}

func (x *x86) argument(in *Instruction, i int) operand {
	if in.Args[i] == InMemory {
		return x.memory(in.At, x.Bytes)
	}
	return direct(in.Args[i])
}

// memory returns the operand for so many bytes at an address, after working out its pointer if need be.
func (x *x86) memory(at Address, size int) operand {
	switch at.Pointer {
	case Frame:
		return indirect(x86Frame, at.Offset, size)
	case Constants:
		return indirect(x86Constants, at.Offset, size)
	}
	r, held := x.pointers.find(at.Pointer)
	switch base := indirect(x86Bases, 8*at.Base, 8); {
	case held:
	case at.Stride == 0:
		x.scalar(true, []byte{0x8B}, r, base) // mov
	default:
		x.scalar(true, []byte{0x69}, r, indirect(x86Members, 8*at.Member, 8)) // imul
		x.int32(at.Stride)
		x.scalar(true, []byte{0x03}, r, base) // add
	}
	return indirect(r, at.Offset, size)
}

func (x *x86) compare(in *Instruction) {
	if !x.hasMasks() {
		x.whole(vcmp, in.To, in.Args[0], x.argument(in, 1), x86Predicates[in.Op])
		return
	}
	const k1 = 1
	x.whole(vcmp, k1, in.Args[0], x.argument(in, 1), x86Predicates[in.Op])
	x.whole(vpmovm2, in.To, 0, direct(k1))
}

// fused picks the variant that overwrites the right argument. The digits in their names give
// the operands that are multiplied, and then the one that is added.
func (x *x86) fused(in *Instruction) {
	const order132, order213, order231 = 0x00, 0x10, 0x20
	emit := func(order byte, source Register, last int) {
		f := x86Forms[in.Op]
		f[x.Element].opcode += order
		x.whole(f, in.To, source, x.argument(in, last))
	}
	switch a, b, c := in.Args[0], in.Args[1], in.Args[2]; {
	case in.To == c:
		emit(order231, a, 1)
	case in.To == a && b == InMemory:
		emit(order132, c, 1)
	case in.To == a:
		emit(order213, b, 2)
	case in.To == b:
		emit(order213, a, 2)
	default:
		x.whole(vmova, in.To, 0, x.argument(in, 2))
		emit(order231, a, 1)
	}
}

func (x *x86) choose(in *Instruction) {
	truth, yes, no := in.Args[0], in.Args[1], in.Args[2]
	if !x.hasMasks() {
		x.whole(vblendv, in.To, no, x.argument(in, 1), byte(truth)<<4)
		return
	}
	// vpternlog overwrites its first operand. It takes a table of truth, in which these are the operands' columns.
	const first, second, third = 0xF0, 0xCC, 0xAA
	switch in.To {
	case no:
		x.whole(vpternlog, no, truth, x.argument(in, 1), second&third|first&^second)
	case yes:
		x.whole(vpternlog, yes, truth, direct(no), second&first|third&^second)
	default:
		if in.To != truth {
			x.whole(vmova, in.To, 0, direct(truth))
		}
		x.whole(vpternlog, in.To, no, x.argument(in, 1), first&third|second&^first)
	}
}

// moveBlocks loads or stores the first block with one instruction, and the others with another.
func (x *x86) moveBlocks(first, others forms, r, source Register, at Address) {
	x.low(first, r, 0, x.memory(at, BlockBytes))
	for block := 1; block < x.Bytes/BlockBytes; block++ {
		x.whole(others, r, source, x.memory(at.OfMember(block*x.BlockLanes()), BlockBytes), byte(block))
	}
}

func (x *x86) loadLanes(to Register, at Address) {
	for block := range x.Bytes / BlockBytes {
		part := x.scratch
		if block == 0 {
			part = to
		}
		for lane := range x.BlockLanes() {
			switch from := x.memory(at.OfMember(block*x.BlockLanes()+lane), x.Element.Bytes()); {
			case lane == 0:
				x.low(loadLowLane, part, 0, from)
			case x.BlockLanes() == 2:
				x.low(insertLane, part, part, from)
			default:
				x.low(insertLane, part, part, from, byte(lane)<<4)
			}
		}
		if block > 0 {
			x.whole(insertBlock, to, to, direct(part), byte(block))
		}
	}
}

func (x *x86) storeLanes(from Register, at Address) {
	for block := range x.Bytes / BlockBytes {
		part := from
		if block > 0 {
			part = x.scratch
			x.whole(extractBlock, from, 0, direct(part), byte(block))
		}
		for lane := range x.BlockLanes() {
			switch to := x.memory(at.OfMember(block*x.BlockLanes()+lane), x.Element.Bytes()); {
			case lane == 0:
				x.low(storeLowLane, part, 0, to)
			case x.BlockLanes() == 2:
				x.low(extractLane, part, 0, to)
			default:
				x.low(extractLane, part, 0, to, byte(lane))
			}
		}
	}
}
