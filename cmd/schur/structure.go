package main

import (
	"fmt"
	"math"

	"github.com/schur/schur/internal/arrayfile"
)

// symmetryTolerance is how far aᵢⱼ may be from aⱼᵢ, as a share of √(aᵢᵢaⱼⱼ).
const symmetryTolerance = 1e-6

// checkStructure refuses matrices that would be misread by an engine that looks only at the lower
// triangle. The values are those of the members from first on.
func checkStructure[T arrayfile.Float](p *problem, in input, values []T, first int) error {
	mirrored := in.is(symmetric) && (in.symmetricUnless == "" || !p.holds(in.symmetricUnless))
	if !mirrored && !in.is(lower) {
		return nil
	}
	n := in.member[0]
	for member := 0; len(values) > 0; member, values = member+1, values[n*n:] {
		a := values[:n*n]
		i, j, found := misfit(a, n, mirrored)
		if !found {
			continue
		}
		name := in.name
		if in.batched {
			name = fmt.Sprintf("%s (member %d)", name, first+member)
		}
		if !mirrored {
			return refuse("%s is not lower triangular: entry [%d,%d] is %v; wanted zeros above the diagonal (is it the transpose?)", name, j, i, a[j*n+i])
		}
		wanted := "a symmetric matrix"
		if in.symmetricUnless != "" {
			wanted += fmt.Sprintf(", unless %s is given", in.symmetricUnless)
		}
		return refuse("%s is not symmetric: entry [%d,%d] is %v, but [%d,%d] is %v; wanted %s", name, j, i, a[j*n+i], i, j, a[i*n+j], wanted)
	}
	return nil
}

// misfit finds i > j where aⱼᵢ is not the mirror of aᵢⱼ or, unless mirrored, is not zero. An aⱼᵢ that
// is not finite is copied to aᵢⱼ instead, where the engine will see it and fail that member alone.
func misfit[T arrayfile.Float](a []T, n int, mirrored bool) (i, j int, found bool) {
	const band = 32 // columns at a time, so that the rows that mirror them stay in cache
	for start := 0; start < n; start += band {
		for i := start + 1; i < n; i++ {
			row, mirror := a[i*n+start:i*n+min(i, start+band)], start*n+i
			for k, below := range row {
				above := a[mirror+k*n]
				if mirrored && above == below || !mirrored && above == 0 {
					continue
				}
				j := start + k
				if math.IsNaN(float64(above - above)) {
					row[k] = above
				} else if !mirrored || differ(float64(above), float64(below), float64(a[i*n+i]), float64(a[j*n+j])) {
					return i, j, true
				}
			}
		}
	}
	return 0, 0, false
}

// differ measures against the entry itself too, which is the larger only in an indefinite matrix.
func differ(above, below, aii, ajj float64) bool {
	scale := max(math.Sqrt(math.Abs(aii))*math.Sqrt(math.Abs(ajj)), math.Abs(below))
	return math.Abs(above-below) > symmetryTolerance*scale
}
