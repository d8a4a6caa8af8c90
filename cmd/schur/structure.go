package main

import (
	"fmt"
	"math"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// checkStructure refuses matrices that would be misread by an engine that looks only at the lower
// triangle. The values are those of the members from first on.
func checkStructure[T arrayfile.Float](p *problem, in input, values []T, first int) error {
	mirrored := in.is(symmetric) && (in.symmetricUnless == "" || !p.holds(in.symmetricUnless))
	if !mirrored && !in.is(lower) {
		return nil
	}
	n, tolerance := in.member[0], run.SymmetryTolerance(max(in.array.Epsilon(), program.ElementOf[T]().Epsilon()))
	for member := 0; len(values) > 0; member, values = member+1, values[n*n:] {
		a := values[:n*n]
		i, j, found := misfit(a, n, mirrored, tolerance)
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
func misfit[T arrayfile.Float](a []T, n int, mirrored bool, tolerance float64) (i, j int, found bool) {
	for i, j := range run.Misfits(a, n, mirrored, tolerance) {
		above := a[j*n+i]
		if !math.IsNaN(float64(above - above)) {
			return i, j, true
		}
		a[i*n+j] = above
	}
	return 0, 0, false
}
