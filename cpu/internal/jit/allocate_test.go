package jit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/jittest"
	"github.com/schur/schur/internal/memory"
)

const variables = 6

// randomListing has three routines over a few variables in the frame. The second is a loop's
// body, so the third reads none of its values.
func randomListing(r *rand.Rand, t asm.Target) *listing {
	l := newListing(t)
	frame := l.reserve(variables)
	variable := func() asm.Address { return frame.Plus(r.IntN(variables) * t.Bytes) }
	var values, beforeLoop []value
	pick := func() value { return values[max(r.IntN(len(values)), r.IntN(len(values)))] }
	for routine := range 3 {
		for range 40 {
			switch kind := r.IntN(8); {
			case kind == 0 || len(values) == 0:
				values = append(values, l.access(asm.Load, variable()))
			case kind == 1:
				values = append(values, l.number(r.Float64()))
			case kind == 2:
				l.access(asm.Store, variable(), pick())
			default:
				op := []asm.Op{asm.Add, asm.Sub, asm.MulAdd, asm.MulSub}[r.IntN(4)]
				values = append(values, l.mul(l.apply(op, []value{pick(), pick(), pick()}[:op.Arity()]...), l.number(0.5)))
			}
		}
		if l.endRoutine(); routine == 0 {
			beforeLoop = values
		}
		values = slices.Clone(beforeLoop)
	}
	return l
}

var callOrder = []int{0, 1, 1, 1, 2}

// evaluate needs no registers.
func evaluate(l *listing, frame []float64) {
	values, constants, lengths := make([]float64, len(l.instructions)), memory.Numbers[float64](l.constants), l.routineLengths()
	for _, routine := range callOrder {
		start := []int{0, lengths[0] + 1, lengths[0] + lengths[1] + 2}[routine]
		for v := start; v < start+lengths[routine]; v++ {
			in := l.instructions[v]
			a, b, c := values[in.args[0]], values[in.args[1]], values[in.args[2]]
			switch {
			case in.isConstant():
				values[v] = constants[in.at.Offset/8]
			case in.op == asm.Load:
				values[v] = frame[in.at.Offset/8]
			case in.op == asm.Store:
				frame[in.at.Offset/8] = a
			default:
				values[v] = map[asm.Op]float64{asm.Add: a + b, asm.Sub: a - b, asm.Mul: a * b, asm.MulAdd: math.FMA(a, b, c), asm.MulSub: math.FMA(-a, b, c)}[in.op]
			}
		}
	}
}

func TestAllocationKeepsTheMeaningWithAnyNumberOfRegisters(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		target := asm.Target{ISA: &asm.ISA{Bytes: 8, Registers: 3 + r.IntN(12), MemoryArguments: seed%2 == 0}}
		l := randomListing(r, target)
		if seed%3 == 0 {
			l.prune()
		}
		instructions, frameBytes := l.allocate()
		frame := make([]float64, frameBytes/8)
		for i := range frame {
			frame[i] = r.Float64()
		}
		want := slices.Clone(frame[:variables])
		evaluate(l, want)

		var routines [][]asm.Instruction
		for len(instructions) > 0 {
			n := 1 + slices.IndexFunc(instructions, func(in asm.Instruction) bool { return in.Op == asm.Return })
			routines, instructions = append(routines, instructions[:n]), instructions[n:]
		}
		model := jittest.Model{Target: target, Frame: memory.Bytes(frame), Constants: l.constants}
		for _, routine := range callOrder {
			model.Run(routines[routine])
		}
		require.Equal(t, want, frame[:variables], "seed %d:\n%v", seed, l)
	}
}

func TestTheValueWithTheFarthestUseIsSpilled(t *testing.T) {
	l := newListing(asm.Target{ISA: &asm.ISA{Bytes: 8, Registers: 2, MemoryArguments: true}})
	load := func() value { return l.access(asm.LoadLanes, asm.Address{}) }
	late, early, next := load(), load(), load()
	l.add(l.add(early, next), late)
	l.endRoutine()
	instructions, frameBytes := l.allocate()
	slot := asm.Address{Pointer: asm.Frame}
	require.Equal(t, []asm.Instruction{
		{Op: asm.LoadLanes, To: 0}, {Op: asm.LoadLanes, To: 1},
		{Op: asm.Store, Args: [3]asm.Register{0}, At: slot}, {Op: asm.LoadLanes, To: 0},
		{Op: asm.Add, To: 0, Args: [3]asm.Register{1, 0}},
		{Op: asm.Add, To: 0, Args: [3]asm.Register{0, asm.InMemory}, At: slot},
		{Op: asm.Return},
	}, instructions)
	require.Equal(t, 8, frameBytes)
}
