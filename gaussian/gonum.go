package gaussian

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// FromGonum copies gonum's distributions, of one dimension, into a batch with one for each member.
func FromGonum[T engine.Float](members ...*distmv.Normal) Normal[T] {
	means, covs := make([]mat.Matrix, len(members)), make([]mat.Matrix, len(members))
	for i, member := range members {
		if member == nil {
			return Normal[T]{Mean: engine.Batch[T](run.Defective[T](fmt.Errorf("has nil as member %d", i)))}
		}
		var cov mat.SymDense
		member.CovarianceMatrix(&cov)
		means[i], covs[i] = mat.NewVecDense(member.Dim(), member.Mean(nil)), &cov
	}
	return Normal[T]{Mean: engine.FromGonum[T](means...), Cov: engine.FromGonum[T](covs...)}
}

// Gonum copies one member, which must have Cov on the host, into gonum's distribution. That
// draws from src, which may be nil, and needs the covariance to be positive definite.
func (n Normal[T]) Gonum(member int, src rand.Source) (*distmv.Normal, error) {
	call := new(run.Call[T])
	n.describe(call, covariance)
	if err := call.CheckInputs(); err != nil {
		return nil, err
	}
	mean, cov := n.Mean.Dense(member), n.Cov.Dense(member)
	if mean.IsEmpty() || cov.IsEmpty() {
		return nil, run.BadOperand("member %d is empty, out of range or on a device", member)
	}
	// gonum reads the upper triangle.
	order, _ := cov.Dims()
	symmetric := mat.NewSymDense(order, mat.DenseCopyOf(cov.T()).RawMatrix().Data)
	normal, definite := distmv.NewNormal(mean.RawMatrix().Data, symmetric, src)
	if !definite {
		return nil, run.BadOperand("the covariance of member %d is not positive definite", member)
	}
	return normal, nil
}
