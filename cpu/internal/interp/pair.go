package interp

import (
	"slices"

	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// PairKernels are Kernels that may do two Products with one pass over U. They report whether they did.
type PairKernels[T program.Float] interface {
	NormalEquations(gram, projection, u, y, weights plain.Matrix[T]) bool
}

// normalEquations reports whether one step adds UᵀWU to a triangle, and the other UᵀWY to another matrix.
func normalEquations(gram, projection *program.Step) bool {
	adds := func(s *program.Step, part program.Part) bool {
		return s.Op == program.Product && s.Sign == 1 && s.Part == part
	}
	return adds(gram, program.Lower) && gram.In[0] == gram.In[1].T() &&
		adds(projection, program.Full) && projection.In[0] == gram.In[0] && slices.Equal(projection.In[2:], gram.In[2:]) &&
		!slices.Contains([]int{projection.Out[0].Buffer, projection.In[1].Buffer}, gram.Out[0].Buffer)
}

// inOnePass reports whether the kernels did both steps of the normal equations.
func (m *Machine[T]) inOnePass(first, second *step) bool {
	kernels, can := m.Kernels.(PairKernels[T])
	if !can {
		return false
	}
	var gram, projection, u, y, weights plain.Matrix[T]
	m.resolve(&first.views[0], &gram)
	m.resolve(&second.views[0], &projection)
	m.resolve(&first.views[2], &u) // after Uᵀ
	m.resolve(&second.views[2], &y)
	if len(first.views) > 3 {
		m.resolve(&first.views[3], &weights)
	}
	return kernels.NormalEquations(gram, projection, u, y, weights)
}
