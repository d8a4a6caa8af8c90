package jit

import (
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
)

const (
	// mostGroups is the most vectors of members in a tile.
	mostGroups = 3
	// mostPointed is the most members whose addresses stay in registers while an operand is transposed.
	mostPointed = 8
)

// groupsWorthInterleaving is more than one for short code, which mostly waits for its own results.
// Long code has work enough, and would lose by crowding the registers and the instruction cache.
// Code without loops spends much of its time on transposing.
func (l *listing) groupsWorthInterleaving(looping []bool) int {
	const enough = 550 // instructions in the longest routine that repeats
	longest, hasLoops := 1, slices.Contains(looping, true)
	for routine, length := range l.routineLengths() {
		if looping[routine] || !hasLoops {
			longest = max(longest, length)
		}
	}
	groups := min(mostGroups, 1+enough/longest)
	if !hasLoops {
		return max(1, min(groups, mostPointed/l.Lanes()))
	}
	return groups
}

// interleave repeats each instruction for several groups of members, unless its result is the same for all.
func (l *listing) interleave(groups int) {
	if groups == 1 {
		return
	}
	room := groups * len(l.instructions)
	repeated := make([]bool, room) // by the value for the first group, which those for the others follow
	l.rewrite(room, func(_ value, in instruction) value {
		ownMemory := in.op.Accesses() && in.op != asm.Splat && !in.isConstant()
		if !ownMemory && !slices.ContainsFunc(in.arguments(), func(v value) bool { return repeated[v] }) {
			return l.emit(in)
		}
		first := value(len(l.instructions))
		repeated[first] = true
		for group := range groups {
			own := in
			for i, arg := range in.arguments() {
				if repeated[arg] {
					own.args[i] += value(group)
				}
			}
			if in.op == asm.Load || in.op == asm.Store {
				own.at.Offset = in.at.Offset*int32(groups) + int32(group*l.Bytes)
			} else if ownMemory {
				own.at = in.at.OfMember(group * l.Lanes())
			}
			l.emit(own)
		}
		return first
	})
	l.groups, l.frameBytes = groups, groups*l.frameBytes
}
