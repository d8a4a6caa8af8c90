package cpu

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/simd"
	"github.com/schur/schur/internal/program"
)

func TestPeakDoesTheArithmeticThatGaugeCounts(t *testing.T) {
	for _, isa := range simd.Available() {
		checkPeak[float64](t, isa)
		checkPeak[float32](t, isa)
	}
}

func checkPeak[T program.Float](t *testing.T, isa simd.ISA) {
	const turns, x = 100, 3
	set := isa.Sets[program.ElementOf[T]()]
	total := make([]T, set.Lanes)
	set.Peak(&abi.Args{Count: [3]int{turns}, Scalar: x}, &abi.Frame{Bases: []unsafe.Pointer{unsafe.Pointer(&total[0])}})
	assert.Equal(t, slices.Repeat([]T{abi.PeakSums * turns * x * x}, set.Lanes), total, isa.Name)
}
