//go:build amd64 && !purego

package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// generated holds every instruction set, whether or not this processor has it.
var generated = []ISA{
	{"avx512", [...]*abi.Set{&avx512Float64, &avx512Float32}},
	{"avx2", [...]*abi.Set{&avx2Float64, &avx2Float32}},
}

// Programs reach some kernels only at rare shapes, so this calls each one directly.
func TestEveryKernelKeepsItsContract(t *testing.T) {
	for _, isa := range generated {
		t.Run(isa.Name, func(t *testing.T) {
			if !slices.Contains(Available(), isa) {
				t.Skipf("Skipped: the %s kernels, which this processor cannot run.", isa.Name)
			}
			t.Run("float64", func(t *testing.T) { checkSet[float64](t, isa) })
			t.Run("float32", func(t *testing.T) { checkSet[float32](t, isa) })
		})
	}
}

// This needs no particular processor: it compares the functions in the assembly files with those
// that the test above would call.
func TestEveryGeneratedFunctionHasAContract(t *testing.T) {
	checked := map[string]bool{}
	note := func(function any) {
		checked[path.Ext(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name())] = true
	}
	for _, isa := range generated {
		for _, set := range isa.Sets {
			note(set.ListAddresses)
			for table := range contracts[float64]() {
				eachKernel(set, table, func(kernel abi.Kernel, _ []int) { note(kernel) })
			}
		}
	}
	files, err := filepath.Glob("*.s")
	require.NoError(t, err)
	var functions int
	for _, file := range files {
		assembly, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`\nTEXT ·(\w+)`).FindAllSubmatch(assembly, -1) {
			functions++
			assert.True(t, checked["."+string(match[1])], "no test calls %s", match[1])
		}
	}
	assert.Equal(t, len(checked), functions)
}

func checkSet[T program.Float](t *testing.T, isa ISA) {
	set := isa.Sets[program.ElementOf[T]()]
	numbers, random := make([]T, len(abi.Args{}.Operands)*operandVectors*set.Lanes), rand.New(rand.NewPCG(1, 0))
	for i := range numbers {
		numbers[i] = T(0.5 + random.Float64())
	}
	for table, contract := range contracts[T]() {
		eachKernel(set, table, func(kernel abi.Kernel, index []int) {
			for _, keep := range []bool{false, true} {
				for _, packed := range packings {
					c := newCall(set.Lanes, numbers, keep, packed)
					contract(c, index)
					require.NoError(t, c.compare(kernel), "%s%v, with Keep %v and packing %v", table, index, keep, packed)
				}
			}
		})
	}
	checkListAddresses(t, set)
}

func checkListAddresses(t *testing.T, set *abi.Set) {
	const base, n, overrun = 1 << 40, 11, 8
	offsets, want, got := make([]int32, n+overrun), make([]uintptr, n), make([]uintptr, n+overrun)
	for i := range n {
		offsets[i] = int32(64 * (i - 3))
		want[i] = uintptr(base + int(offsets[i]))
	}
	set.ListAddresses(&got[0], base, &offsets[0], n)
	assert.Equal(t, want, got[:n])
}

// eachKernel visits the kernels in the named table, which may have any depth.
func eachKernel(set *abi.Set, name string, visit func(kernel abi.Kernel, index []int)) {
	var walk func(table reflect.Value, index []int)
	walk = func(table reflect.Value, index []int) {
		if table.Kind() == reflect.Array {
			for i := range table.Len() {
				walk(table.Index(i), append(index, i))
			}
		} else if !table.IsNil() {
			visit(table.Interface().(abi.Kernel), index)
		}
	}
	walk(reflect.ValueOf(*set).FieldByName(name), nil)
}

// A packing says, for a block kernel's A and B, along which loop the reads are adjacent in memory.
// The kernels have unrolled code for some packings.
type packing [2]int

const unpacked, alongRows, alongDepth = 0, 1, 2

var packings = []packing{{unpacked, unpacked}, {alongDepth, alongDepth}, {alongRows, alongRows}, {alongRows, alongDepth}}

// An operand's strides leave room for the longest Line, and for the columns and rows of any block.
const (
	innerVectors   = abi.LongestLine
	middleVectors  = 12 * innerVectors
	outerVectors   = 6 * middleVectors
	operandVectors = repeats * outerVectors
)

// The counts of the loops. The depth takes an unrolled turn and a remainder.
const repeats, depth = 2, 5

// A call is the arguments of a kernel. A contract sets them, and then does the kernel's work on want.
type call[T program.Float] struct {
	abi.Args
	lanes     int
	packed    packing
	got, want []T // the four operands, one after another
	failed    [abi.MaxGroups]uint32
}

func newCall[T program.Float](lanes int, numbers []T, keep bool, packed packing) *call[T] {
	c := &call[T]{Args: abi.Args{Keep: keep, Scalar: -1}, lanes: lanes, packed: packed, got: slices.Clone(numbers), want: slices.Clone(numbers)}
	for i := range c.Operands {
		c.Operands[i] = abi.Operand{
			Offset: c.vectors(i * operandVectors),
			Stride: [3]int{c.vectors(outerVectors), c.vectors(middleVectors), c.vectors(innerVectors)},
		}
	}
	return c
}

func (c *call[T]) bytes(numbers int) int { return numbers * program.ElementOf[T]().Bytes() }
func (c *call[T]) vectors(n int) int     { return c.bytes(n * c.lanes) }

// place returns the index of the number so far beyond an operand's place at a turn of each loop.
func (c *call[T]) place(operand, outer, middle, inner, beyond int) int {
	o := c.Operands[operand]
	return (o.Offset+outer*o.Stride[0]+middle*o.Stride[1]+inner*o.Stride[2])/c.bytes(1) + beyond
}

func (c *call[T]) at(operand, outer, middle, inner, beyond int) *T {
	return &c.want[c.place(operand, outer, middle, inner, beyond)]
}

// give changes a number that the kernel will read.
func (c *call[T]) give(place int, x T) { c.got[place], c.want[place] = x, x }

// compare runs the kernel, which must also write nothing that the contract does not.
func (c *call[T]) compare(kernel abi.Kernel) error {
	frame := abi.Frame{Bases: []unsafe.Pointer{unsafe.Pointer(&c.got[0])}, Consecutive: true}
	kernel(&c.Args, &frame)
	if frame.Failed != c.failed {
		return fmt.Errorf("the failed lanes are %b, but should be %b", frame.Failed, c.failed)
	}
	// The operands are near 1, and a solve's terms reach some tens.
	tolerance, length := 1024*program.ElementOf[T]().Epsilon(), operandVectors*c.lanes
	for i, want := range c.want {
		if got := c.got[i]; got != want && !(math.Abs(float64(got-want)) <= tolerance*max(1, math.Abs(float64(want)))) {
			return fmt.Errorf("number %d of operand %d is %v, but should be %v", i%length, i/length, got, want)
		}
	}
	return nil
}
