package conformance

import (
	"bytes"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// untouched fills whatever a backend must not write.
const untouched = -12345

// exposed returns room for n numbers, at any alignment, where a stray access shows: one end
// touches a guard page, if there are any, and the margins are checked when the test ends.
func exposed[T engine.Float](t trial, n int) []T {
	const margin = 32
	start := margin/2 + t.IntN(margin/2)
	var all []T
	if t.config.Guarded {
		all = memory.Numbers[T](fenced(t.T, (n+2*margin)*program.ElementOf[T]().Bytes()))
		if start = 0; t.IntN(3) > 0 {
			start = len(all) - n
		}
	} else {
		all = make([]T, n+2*margin)
	}
	around := all[max(0, start-margin):min(len(all), start+n+margin)]
	for i := range around {
		around[i] = untouched
	}
	t.Cleanup(func() {
		if written(all[max(0, start-margin):start]) || written(all[start+n:min(len(all), start+n+margin)]) {
			t.Errorf("memory beside an operand of %d numbers was written", n)
		}
	})
	return all[start : start+n : start+n]
}

func written[T engine.Float](data []T) bool {
	return slices.ContainsFunc(data, func(x T) bool { return x != untouched })
}

// exposedInput returns an exposed copy of data, which must be unchanged when the test ends.
// It rounds data to match.
func exposedInput[T engine.Float](t trial, name string, data []float64) []T {
	input := exposed[T](t, len(data))
	for i, x := range data {
		input[i] = T(x)
		data[i] = float64(input[i])
	}
	before := slices.Clone(input)
	t.Cleanup(func() {
		if !sameBits(before, input) {
			t.Errorf("the input %s was written", name)
		}
	})
	return input
}

func sameBits[T engine.Float](a, b []T) bool { return bytes.Equal(memory.Bytes(a), memory.Bytes(b)) }
