package plain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/schur/schur/cpu/internal/team"
)

func TestGonumsRoutinesHeedACancellation(t *testing.T) {
	const n = 4 * panelWidth
	definite := func() blas64.General {
		a := blas64.General{Rows: n, Cols: n, Stride: n, Data: slices.Repeat([]float64{1}, n*n)}
		for i := range n {
			a.Data[i*n+i] = 2
		}
		return a
	}
	done := make(chan struct{})
	close(done)
	for name, routine := range map[string]func(*Kernels[float64], blas64.General){
		"gemm":  func(k *Kernels[float64], a blas64.General) { k.gemm(blas.Trans, 1, definite(), definite(), 0, a) },
		"potrf": func(k *Kernels[float64], a blas64.General) { k.potrf(a) },
		"getrf": func(k *Kernels[float64], a blas64.General) { k.getrf(a, make([]int, n)) },
	} {
		finished, stopped := definite(), definite()
		routine(&Kernels[float64]{}, finished)
		routine(&Kernels[float64]{Watch: team.Team{Done: done}.Watch()}, stopped)
		assert.NotEqual(t, 2.0, finished.Data[n*n-1], name)
		assert.Equal(t, 2.0, stopped.Data[n*n-1], name)
	}
}
