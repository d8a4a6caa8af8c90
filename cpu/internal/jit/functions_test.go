package jit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/jittest"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// modelled returns f of each number, as the model of the instruction set finds it.
func modelled[T program.Float](isa *asm.ISA, f func(*listing, value) value, numbers []T) (results []T) {
	l := newListing(asm.Target{ISA: isa, Element: program.ElementOf[T]()})
	at := l.reserve(1)
	l.access(asm.Store, at, f(l, l.access(asm.Load, at)))
	instructions, frameBytes := l.allocate()
	model := jittest.Model{Target: l.Target, Frame: make([]byte, frameBytes), Constants: l.constants}
	for some := range slices.Chunk(numbers, l.Lanes()) {
		copy(model.Frame, memory.Bytes(some))
		model.Run(instructions)
		results = append(results, memory.Numbers[T](model.Frame)[:len(some)]...)
	}
	return results
}

func TestEachFunctionIsRightToAFewRoundings(t *testing.T) {
	for _, isa := range []*asm.ISA{asm.AVX512, asm.AVX2} { // NEON's are AVX2's
		t.Run(isa.Name+"-float64", func(t *testing.T) { checkFunctions[float64](t, isa) })
		t.Run(isa.Name+"-float32", func(t *testing.T) { checkFunctions[float32](t, isa) })
	}
}

func checkFunctions[T program.Float](t *testing.T, isa *asm.ISA) {
	source, element := new(rand.PCG), program.ElementOf[T]()
	r := rand.New(source)
	least, reach := element.Tiny()*element.Epsilon(), -math.Log(element.Tiny())
	between := func(low, high float64) func() float64 { return func() float64 { return low + (high-low)*r.Float64() } }
	anySize := func() float64 { return math.Exp(between(-reach+math.Log(element.Epsilon()), reach)()) }
	edges := []float64{0, math.Inf(1), math.Inf(-1), math.NaN()}
	log := func(l *listing, x value) value {
		s := l.split(x)
		return l.log(s.mantissa, s.exponent)
	}
	root := func(l *listing, x value) value { return l.root(x, l.rsqrt(x)) }
	logOfAny := func(x float64) float64 { // math.Log misreads subnormals on some processors
		if math.Abs(x) < 0x1p-1000 {
			return math.Log(math.Abs(x)*0x1p100) - 100*math.Ln2
		}
		return math.Log(math.Abs(x))
	}
	for name, c := range map[string]struct {
		got       func(*listing, value) value
		want      func(float64) float64
		draw      func() float64
		edges     []float64
		roundings float64
	}{
		"rsqrt":                             {(*listing).rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, anySize, []float64{-1, math.NaN()}, 2},
		"root":                              {root, math.Sqrt, func() float64 { return anySize() + element.Tiny()/element.Epsilon() }, nil, 1},
		"root, whose correction underflows": {root, math.Sqrt, between(least, element.Tiny()), nil, 2},
		"exp":                               {(*listing).exp, math.Exp, between(-1.1*reach, reach), append(edges, 2*reach, -2*reach), 2},
		"log":                               {log, logOfAny, anySize, edges, 3},
		"log near 1":                        {log, math.Log, between(0.5, 2), []float64{1}, 3},
		"erfcx": {(*listing).erfcx, func(x float64) float64 {
			return math.Exp(x*x) * (1 + math.FMA(x, x, -float64(x*x))) * math.Erfc(x)
		}, between(-8, 25), []float64{0, math.NaN()}, 6},
	} {
		source.Seed(1, 2)
		numbers := make([]T, 1000)
		for i := range numbers {
			if numbers[i] = T(c.draw()); i < len(c.edges) {
				numbers[i] = T(c.edges[i])
			}
		}
		for i, got := range modelled(isa, c.got, numbers) {
			want := c.want(float64(numbers[i]))
			if gap := math.Abs(float64(got) - want); math.IsInf(want, 0) || !(gap <= c.roundings*element.Epsilon()*math.Abs(want)+least) {
				require.Equal(t, fmt.Sprint(T(want)), fmt.Sprint(got), "%s of %v", name, numbers[i])
			}
		}
	}
}
