package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// CheckStructure refuses matrices that would be misread by an engine that looks only at the lower
// triangle. The values are those of the members from first on, and were stored with the given ε.
//
// It returns the values to compute on. Those are the same, unless an entry above a diagonal is not
// finite: in a copy, that is then mirrored to where the engine will see it and fail that member alone.
func CheckStructure[T engine.Float](p *Problem, in Input, values []T, first int, epsilon float64) ([]T, error) {
	mirrored := in.Is(Symmetric) && (in.SymmetricUnless == "" || !p.Holds(in.SymmetricUnless))
	if !mirrored && !in.Is(Lower) {
		return values, nil
	}
	_, n := in.Member.Matrix()
	checked, tolerance := values, run.SymmetryTolerance(max(epsilon, program.ElementOf[T]().Epsilon()))
	for start := 0; start < len(values); start += n * n {
		a := values[start:][:n*n]
		for i, j := range run.Misfits(a, n, mirrored, tolerance) {
			above, below := a[j*n+i], a[i*n+j]
			if !math.IsNaN(float64(above - above)) {
				return nil, in.misfit(first+start/in.Member.Size(), start%in.Member.Size()/(n*n), mirrored, i, j, above, below)
			}
			if &checked[0] == &values[0] {
				checked = slices.Clone(values)
			}
			checked[start+i*n+j] = above
		}
	}
	return checked, nil
}

// misfit describes the entries at (j, i) and (i, j), in one matrix of a member.
func (in Input) misfit(member, matrix int, mirrored bool, i, j int, above, below any) error {
	name := in.Name
	if len(in.Member) > 2 {
		name = fmt.Sprintf("%s[%d]", name, matrix)
	}
	if in.Batched {
		name = fmt.Sprintf("%s (member %d)", name, member)
	}
	if !mirrored {
		return refuse("%s is not lower triangular: entry [%d,%d] is %v; wanted zeros above the diagonal (is it the transpose?)", name, j, i, above)
	}
	wanted := "a symmetric matrix"
	if in.SymmetricUnless != "" {
		wanted += fmt.Sprintf(", unless %s is given", in.SymmetricUnless)
	}
	return refuse("%s is not symmetric: entry [%d,%d] is %v, but [%d,%d] is %v; wanted %s", name, j, i, above, i, j, below, wanted)
}
