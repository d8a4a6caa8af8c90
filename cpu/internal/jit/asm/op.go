package asm

// Op names an operation on the arguments a, b and c, lane by lane unless it says otherwise.
type Op uint8

// An instruction's address is in some member. "The members" are that one and those after it in the table.
const (
	Load       Op = iota // the vector at the address
	Splat                // the number at the address, in every lane
	LoadLanes            // in lane i, the number at the address in member i
	LoadBlocks           // in block i, the block at the address in member i·BlockLanes

	Sqrt          // √a
	ShiftLeft     // a's bits, moved by Shift
	ShiftRight    // the same, with zeros coming in
	RsqrtEstimate // 1/√a to 14 bits
	Exponent      // ⌊log₂|a|⌋, which for 0, ±∞ and NaN is log₂|a|
	Mantissa      // |a|/2^Exponent(a)

	Add       // a + b
	Sub       // a − b
	Mul       // a·b
	Div       // a/b
	Max       // the greater; NaN if b is, and either if only a is
	Min       // the lesser, likewise
	Scale     // a·2ᵇ, for a whole number b
	Less      // a < b
	LessEqual // a ≤ b
	Equal     // a = b
	And       // of bits
	AndNot    // b's bits that are not a's
	Or        // of bits
	Xor       // of bits
	MulWide   // the product of the low 32 bits of each 64, as integers

	ZipLow        // in each block, a₀ b₀ or a₀ b₀ a₁ b₁
	ZipHigh       // in each block, a₁ b₁ or a₂ b₂ a₃ b₃
	ZipLowHalves  // in each block, the first half of a's and then that of b's
	ZipHighHalves // the same for the second halves

	MulAdd // c + a·b, rounded once
	MulSub // c − a·b, rounded once
	Select // b where the truth value a is true, else c

	Store       // undoes Load, for a
	StoreLanes  // undoes LoadLanes
	StoreBlocks // undoes LoadBlocks
	Prefetch    // asks for the cache line at the address, which need not be valid
	Return      // ends a routine. No register outlives it
)

var names = [...]string{
	Load: "load", Splat: "splat", LoadLanes: "loadlanes", LoadBlocks: "loadblocks",
	Sqrt: "sqrt", ShiftLeft: "shiftleft", ShiftRight: "shiftright", RsqrtEstimate: "rsqrtestimate", Exponent: "exponent", Mantissa: "mantissa",
	Add: "add", Sub: "sub", Mul: "mul", Div: "div", Max: "max", Min: "min", Scale: "scale", Less: "less", LessEqual: "lessequal", Equal: "equal",
	And: "and", AndNot: "andnot", Or: "or", Xor: "xor", MulWide: "mulwide",
	ZipLow: "ziplow", ZipHigh: "ziphigh", ZipLowHalves: "ziplowhalves", ZipHighHalves: "ziphighhalves",
	MulAdd: "muladd", MulSub: "mulsub", Select: "select",
	Store: "store", StoreLanes: "storelanes", StoreBlocks: "storeblocks", Prefetch: "prefetch", Return: "return",
}

func (op Op) String() string { return names[op] }

// Arity returns the number of arguments.
func (op Op) Arity() int {
	switch {
	case op <= LoadBlocks || op >= Prefetch:
		return 0
	case op <= Mantissa || op >= Store:
		return 1
	case op <= ZipHighHalves:
		return 2
	}
	return 3
}

// HasResult reports whether the operation sets a register.
func (op Op) HasResult() bool { return op < Store }

// Commutes reports whether a and b may change places.
func (op Op) Commutes() bool {
	return op == Add || op == Mul || op == Equal || op == And || op == Or || op == Xor || op == MulWide || op.Fused()
}

// Fused reports whether the operation is MulAdd or MulSub.
func (op Op) Fused() bool { return op == MulAdd || op == MulSub }

// Extended reports whether only an extended [ISA] has the operation.
func (op Op) Extended() bool {
	return op == RsqrtEstimate || op == Exponent || op == Mantissa || op == Scale
}

// Accesses reports whether the operation has an address.
func (op Op) Accesses() bool { return op <= LoadBlocks || op >= Store && op != Return }
