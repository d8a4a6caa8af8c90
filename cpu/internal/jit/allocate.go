package jit

import (
	"math"
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
)

// An allocator gives out registers in program order. When there is none free, the value whose
// next use is the farthest gives up its own (Belady's rule), and is spilled to the frame.
type allocator struct {
	*listing
	out []asm.Instruction

	values  []valueState
	holders []value    // by register
	later   [][3]int32 // by instruction and argument: the use after this one
	slots   []int32    // offsets in the frame that are free again
	top     int        // of the frame
}

type valueState struct {
	home     asm.Address // where it is in memory, if it has one
	nextUse  int32
	register asm.Register
	hasHome  bool
	splat    bool // its home holds one number for all lanes
	spilled  bool // its home is a slot of its own
	// lasting marks a value that other routines read. They may run many times, so it keeps its home for good.
	lasting bool
}

const (
	never   = math.MaxInt32
	nothing = value(-1)
)

// allocate returns the instructions with their registers, and the size of the frame that they need.
func (l *listing) allocate() (instructions []asm.Instruction, frameBytes int) {
	a := allocator{
		listing: l, out: make([]asm.Instruction, 0, 3*len(l.instructions)/2), top: l.frameBytes,
		holders: slices.Repeat([]value{nothing}, l.Registers),
	}
	a.findUses()
	for v := range l.instructions {
		switch {
		case l.instructions[v].op == asm.Return:
			for r := range a.holders {
				a.evict(asm.Register(r))
			}
			a.out = append(a.out, asm.Instruction{Op: asm.Return})
		case !a.values[v].hasHome:
			a.place(value(v))
		}
	}
	return a.out, a.top
}

// findUses goes backwards. It also finds the loads whose memory stays as it is while they are
// needed. That is their home from the start, and they are put off until a register is wanted.
func (a *allocator) findUses() {
	n := len(a.instructions)
	a.values, a.later = slices.Repeat([]valueState{{nextUse: never, register: asm.InMemory}}, n), make([][3]int32, n)
	lastUse, nextStore, routineEnd := make([]int32, n), map[int32]int32{}, int32(n)
	for i := int32(n - 1); i >= 0; i-- {
		in, own := &a.instructions[i], &a.values[i]
		own.lasting = lastUse[i] > routineEnd
		switch {
		case in.op == asm.Return:
			routineEnd = i
		case in.op == asm.Store && in.at.Pointer == asm.Frame:
			nextStore[in.at.Offset] = i
		case in.op == asm.Load && in.at.Pointer == asm.Frame:
			store, overwritten := nextStore[in.at.Offset]
			own.home, own.hasHome = in.at, !overwritten || !own.lasting && store >= lastUse[i]
		case in.isConstant():
			own.home, own.hasHome = in.at, true
		case in.op == asm.Splat && !own.lasting: // it is as cheap to splat again as to reload
			own.home, own.hasHome, own.splat = in.at, true, true
		}
		for k, arg := range in.arguments() {
			a.later[i][k] = a.values[arg].nextUse
		}
		for _, arg := range in.arguments() {
			a.values[arg].nextUse, lastUse[arg] = i, max(lastUse[arg], i)
		}
	}
}

// place emits the instruction that makes v, after whatever loads and spills it needs.
func (a *allocator) place(v value) {
	in, later := a.instructions[v], a.later[v]
	if in.op.Commutes() && !a.inRegister(in.args[0]) && (a.inRegister(in.args[1]) || later[0] > later[1]) {
		in.args[0], in.args[1], later[0], later[1] = in.args[1], in.args[0], later[1], later[0]
	}
	out, args := asm.Instruction{Op: in.op, Shift: in.shift, At: in.at}, in.arguments()
	inMemory := a.memoryArgument(&in, later)
	for i, arg := range args {
		if i == inMemory {
			out.Args[i], out.At = asm.InMemory, a.values[arg].home
		} else {
			out.Args[i] = a.fetch(arg)
		}
	}
	for i, arg := range args {
		a.values[arg].nextUse = later[i]
	}
	if in.op.HasResult() {
		out.To = a.resultRegister(args, out.Args)
	}
	a.out = append(a.out, out)
	for _, arg := range args {
		a.releaseIfDead(arg)
	}
	if in.op.HasResult() {
		a.hold(out.To, v)
	}
}

func (a *allocator) inRegister(v value) bool { return a.values[v].register != asm.InMemory }

// memoryArgument returns the argument to read straight from memory, or −1. That is one which
// is not in a register, and would not stay in one until it is next used.
func (a *allocator) memoryArgument(in *instruction, later [3]int32) int {
	last := min(in.op.Arity()-1, 1)
	if in.op.Fused() {
		last = 2
	}
	best := -1
	for i := 1; i <= last && a.MemoryArguments; i++ {
		repeated := slices.Index(in.arguments(), in.args[i]) < i || slices.Contains(in.arguments()[i+1:], in.args[i])
		if !a.inRegister(in.args[i]) && !a.values[in.args[i]].splat && !repeated && (best < 0 || later[i] > later[best]) {
			best = i
		}
	}
	if best < 0 || later[best] < a.idleUntil(a.idlest()) {
		return -1
	}
	return best
}

// fetch returns a register that holds v. Other arguments keep theirs, as their next use is now.
func (a *allocator) fetch(v value) asm.Register {
	if !a.inRegister(v) {
		r := a.idlest()
		a.evict(r)
		a.hold(r, v)
		load := asm.Instruction{Op: asm.Load, To: r, At: a.values[v].home}
		if a.values[v].splat {
			load.Op = asm.Splat
		}
		a.out = append(a.out, load)
	}
	return a.values[v].register
}

// resultRegister takes over that of an argument that is finished with, and the last for choice,
// since a fused operation overwrites it.
func (a *allocator) resultRegister(args []value, registers [3]asm.Register) asm.Register {
	for i, arg := range slices.Backward(args) {
		if a.values[arg].nextUse == never && registers[i] != asm.InMemory {
			return registers[i]
		}
	}
	r := a.idlest()
	a.evict(r)
	return r
}

// idlest returns the register that will go unread the longest.
func (a *allocator) idlest() (best asm.Register) {
	farthest := int32(-1)
	for r := asm.Register(0); int(r) < len(a.holders) && farthest < never; r++ {
		if until := a.idleUntil(r); until > farthest {
			best, farthest = r, until
		}
	}
	return best
}

func (a *allocator) idleUntil(r asm.Register) int32 {
	if a.holders[r] == nothing {
		return never
	}
	return a.values[a.holders[r]].nextUse
}

func (a *allocator) hold(r asm.Register, v value) { a.holders[r], a.values[v].register = v, r }

// evict frees a register. Its value is stored, unless it has a home already.
func (a *allocator) evict(r asm.Register) {
	if a.holders[r] == nothing {
		return
	}
	s := &a.values[a.holders[r]]
	if !s.hasHome && s.nextUse != never {
		s.home, s.hasHome, s.spilled = a.newSlot(), true, true
		a.out = append(a.out, asm.Instruction{Op: asm.Store, Args: [3]asm.Register{r}, At: s.home})
	}
	a.holders[r], s.register = nothing, asm.InMemory
}

func (a *allocator) newSlot() asm.Address {
	at := asm.Address{Pointer: asm.Frame, Offset: int32(a.top)}
	if last := len(a.slots) - 1; last >= 0 {
		at.Offset, a.slots = a.slots[last], a.slots[:last]
	} else {
		a.top += a.Bytes
	}
	return at
}

func (a *allocator) releaseIfDead(v value) {
	s := &a.values[v]
	if s.nextUse != never {
		return
	}
	if a.inRegister(v) {
		a.evict(s.register)
	}
	if s.spilled && !s.lasting {
		a.slots, s.spilled = append(a.slots, s.home.Offset), false
	}
}
