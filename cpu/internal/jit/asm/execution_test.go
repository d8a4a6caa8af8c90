package asm_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/cpu/internal/jit/jittest"
)

// Each sample runs between a load and a store of every register, and must leave all memory as the plain model does.
func TestTheProcessorAgreesWithTheModel(t *testing.T) {
	for name, target := range targets() {
		t.Run(name, func(t *testing.T) {
			jittest.Require(t, target.ISA)
			r := rand.New(rand.NewPCG(1, 2))
			for _, sample := range samples(target) {
				for _, farther := range []int32{0, 8, 256, 4096 + 8, 1 << 16} {
					in := renamed(sample, r.Perm(target.Registers))
					if in.At.Pointer != asm.Frame {
						in.At.Offset += farther
					}
					runBothWays(t, target, r, in)
				}
			}
		})
	}
}

func runBothWays(t *testing.T, target asm.Target, r *rand.Rand, in asm.Instruction) {
	const far = 5000 // a base that NEON cannot look up by an immediate
	var instructions []asm.Instruction
	each := func(op asm.Op) {
		for v := range asm.Register(target.Registers) {
			instructions = append(instructions, asm.Instruction{Op: op, To: v, Args: [3]asm.Register{v}, At: asm.Address{Pointer: asm.Frame}.Plus((3 + int(v)) * target.Bytes)})
		}
	}
	if in.At.Base == 1 && r.IntN(4) == 0 {
		in.At.Base = far
	}
	each(asm.Load)
	instructions = append(instructions, in)
	each(asm.Store)
	instructions = append(instructions, asm.Instruction{Op: asm.Return})

	members := r.Perm(target.Lanes() + 3)
	frame, operand := numbers(target, r, in.Op, 40*target.Bytes+128), make([]byte, in.At.Offset, int(in.At.Offset)+(len(members)+1)*memberBytes)
	operand = append(operand, numbers(target, r, in.Op, (len(members)+1)*memberBytes)...)
	if in.Op == asm.Select {
		truth := frame[(3+int(in.Args[0]))*target.Bytes:][:target.Bytes]
		for lane := range slices.Chunk(truth, target.Element.Bytes()) {
			copy(lane, binary.LittleEndian.AppendUint64(nil, -r.Uint64N(2)))
		}
	}
	model := jittest.Model{Target: target, Frame: slices.Clone(frame), Bases: map[int32][]byte{in.At.Base: slices.Clone(operand)}, Members: members}
	model.Run(instructions)

	code, _ := target.Assemble(instructions)
	loaded, err := executable.Load(code)
	require.NoError(t, err)
	bases := make([]uintptr, max(0, in.At.Base)+1)
	bases[len(bases)-1] = uintptr(unsafe.Pointer(&operand[0]))
	loaded.Call(0, &executable.Arguments{Frame: unsafe.Pointer(&frame[0]), Bases: &bases[0], Members: &members[0]})
	runtime.KeepAlive(operand)

	if in.Op == asm.RsqrtEstimate {
		at := (3 + int(in.To)) * target.Bytes
		got, want := model.Numbers(frame[at:][:target.Bytes]), model.Numbers(model.Frame[at:][:target.Bytes])
		for lane := range got {
			require.True(t, math.IsNaN(got[lane]) == math.IsNaN(want[lane]) && !(math.Abs(got[lane]/want[lane]-1) > 0x1p-13), "%v, not %v", got, want)
		}
		copy(frame[at:][:target.Bytes], model.Frame[at:])
	}
	same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) || a != a && b != b }
	require.True(t, slices.EqualFunc(model.Numbers(frame), model.Numbers(model.Frame), same), "the frame after %s", describe(in))
	require.True(t, slices.Equal(operand, model.Bases[in.At.Base]), "the operand after %s", describe(in))
}

// numbers returns whole numbers for the comparisons, so that some lanes are equal, and for Scale.
func numbers(target asm.Target, r *rand.Rand, op asm.Op, bytes int) (data []byte) {
	for len(data) < bytes {
		x := float64(1+r.IntN(6)) * float64(1-2*r.IntN(2))
		if op != asm.Equal && op != asm.Less && op != asm.LessEqual && op != asm.Scale {
			x *= r.Float64()
		}
		if target.Element.Bytes() == 8 {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
		} else {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(x)))
		}
	}
	return data
}
