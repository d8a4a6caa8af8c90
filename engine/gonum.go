package engine

import (
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/internal/run"
)

// FromGonum copies gonum matrices or vectors of one shape into a batch, one for each member.
func FromGonum[T Float, M mat.Matrix](members ...M) Batch[T] {
	var data []T
	var rows, cols int
	for i, m := range members {
		if v := reflect.ValueOf(m); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return Batch[T](run.Defective[T](fmt.Errorf("has nil as member %d", i)))
		}
		r, c := m.Dims()
		if i == 0 {
			rows, cols, data = r, c, make([]T, 0, len(members)*r*c)
		}
		if r != rows || c != cols {
			return Batch[T](run.Defective[T](fmt.Errorf("has a %d×%d matrix as member %d, but a %d×%d one as member 0", r, c, i, rows, cols)))
		}
		for entry := range rows * cols {
			data = append(data, T(m.At(entry/cols, entry%cols)))
		}
	}
	return Matrices(data, len(members), rows, cols)
}

// SharedFromGonum copies a gonum matrix or vector into a batch that all members share.
func SharedFromGonum[T Float](m mat.Matrix) Batch[T] {
	one := FromGonum[T](m)
	if one.Count() != 1 {
		return one // with its defect
	}
	rows, cols := one.Dims()
	return SharedMatrix(one.Data(), rows, cols)
}

// Dense returns one member as a gonum matrix: a view in float64, and a copy in float32.
// It is empty if [Batch.At] is.
func (b Batch[T]) Dense(member int) *mat.Dense {
	data := b.At(member)
	if len(data) == 0 {
		return &mat.Dense{}
	}
	wide, same := any(data).([]float64)
	if !same {
		wide = make([]float64, len(data))
		for i, x := range data {
			wide[i] = float64(x)
		}
	}
	rows, cols := b.Dims()
	return mat.NewDense(rows, cols, wide)
}
