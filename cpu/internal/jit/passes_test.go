package jit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// unrolled returns the code of a program with a batched input a, a shared scalar s, and an output x.
func unrolled(rows, cols int, write func(b *program.Builder, a, s program.Value)) *unroll.Code {
	inputs := []program.Operand{{Name: "a", Rows: rows, Cols: cols}, {Name: "s", Rows: 1, Cols: 1, Shared: true}}
	p := program.Build("test", program.Signature{Inputs: inputs, Outputs: []string{"x"}}, func(b *program.Builder) {
		write(b, b.Matrix("a"), b.Matrix("s"))
	})
	return unroll.Unroll(unroll.Unhoisted(p), unroll.Options{})
}

func dense(int) (row, col int) { return 1, 1 }

func lowered(source *unroll.Code) (*listing, layout) {
	l, layout := lower(source, asm.Target{ISA: asm.AVX2}, dense)
	l.prune()
	return l, layout
}

func requireListing(t *testing.T, want string, got *listing) {
	t.Helper()
	require.Equal(t, strings.TrimPrefix(want, "\n"), got.String())
}

func TestTheLastBlockOverlapsRatherThanLeaveTheMember(t *testing.T) {
	l, _ := lowered(unrolled(3, 1, func(b *program.Builder, a, _ program.Value) { b.OutputUnchecked("x", a) }))
	requireListing(t, `
v0 = loadblocks base1[member0]+0
v1 = loadblocks base1[member1]+0
v2 = ziplow v0 v1
v3 = ziphigh v0 v1
v4 = loadblocks base1[member0]+8
v5 = loadblocks base1[member1]+8
v6 = ziphigh v4 v5
v7 = ziplow v2 v3
v8 = ziphigh v2 v3
storeblocks v7 base0[member0]+0
storeblocks v8 base0[member1]+0
storelanes v6 base0[member0]+16
return
`, l)
}

func TestChecksWithOneStatusAreRecordedTogether(t *testing.T) {
	l, _ := lowered(unrolled(1, 1, func(b *program.Builder, a, s program.Value) {
		a.RequireAtMost(0, program.Singular)
		s.RequireAtMost(0, program.Singular)
		b.OutputUnchecked("x", a)
	}))
	requireListing(t, `
v0 = loadlanes base0[member0]+0
v1 = load constants+0
v2 = lessequal v0 v1
v3 = splat base1+0
v4 = lessequal v3 v1
v5 = and v2 v4
storelanes v0 base2[member0]+0
v7 = load frame+0
v8 = load constants+32
v9 = andnot v5 v8
v10 = equal v7 v1
v11 = select v10 v9 v7
store v11 frame+0
return
`, l)
}

func TestInterleavingRepeatsOnlyWhatMembersDoNotShare(t *testing.T) {
	l, _ := lowered(unrolled(1, 1, func(b *program.Builder, a, s program.Value) { b.OutputUnchecked("x", a.Mul(s.Square())) }))
	l.interleave(2)
	requireListing(t, `
v0 = splat base1+0
v1 = mul v0 v0
v2 = loadlanes base3[member0]+0
v3 = loadlanes base3[member4]+0
v4 = mul v1 v2
v5 = mul v1 v3
storelanes v4 base4[member0]+0
storelanes v5 base4[member4]+0
return
`, l)
}

func TestEachLineOfALaterTileIsPrefetchedOnce(t *testing.T) {
	const cols = 32
	l, layout := lowered(unrolled(2, cols, func(b *program.Builder, a, _ program.Value) { b.OutputUnchecked("x", a.Rows(program.At(1)).Sum()) }))
	ahead := l.prefetch(layout.looping)
	require.Positive(t, ahead)
	var lines []int
	previous := asm.Prefetch
	for _, in := range l.instructions {
		if in.op == asm.Prefetch && in.at.Stride == 2*cols*8 {
			require.NotEqual(t, asm.Prefetch, previous, "they should be spread out")
			lines = append(lines, ((int(in.at.Member)-ahead)*int(in.at.Stride)+int(in.at.Offset))/64)
		}
		previous = in.op
	}
	require.Equal(t, []int{4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31}, lines)
}

func TestALoopBecomesCallsOfItsOwnRoutine(t *testing.T) {
	_, layout := lowered(unrolled(9, 1, func(b *program.Builder, a, _ program.Value) {
		total := a.Rows(program.At(0)).Clone()
		b.Loop(8, func(i program.Span) { total.Set(total.Add(a.Rows(i.Shifted(1)))) })
		b.OutputUnchecked("x", total)
	}))
	require.Equal(t, []bool{false, true, false}, layout.looping)
	body := layout.calls[1].loop
	require.Equal(t, &loop{count: 8, body: []call{{routine: 1}}, moving: body.moving[:1]}, body)
	require.Equal(t, 8, layout.windows[body.moving[0]].moves[0])
}

func TestAMemberBeyondThirtyTwoBitsIsRefused(t *testing.T) {
	source := unrolled(1<<28, 1, func(b *program.Builder, a, _ program.Value) { b.OutputUnchecked("x", a.Rows(program.At(0))) })
	_, err := (&Compiler{ISA: asm.AVX2}).Compile(source, dense, false)
	require.ErrorContains(t, err, "too large")
}
