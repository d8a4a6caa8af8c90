package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
)

func Example() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	a := engine.Matrices([]float64{
		4, 2, 2, 5, // member 0
		9, 0, 0, 16, // member 1
	}, 2, 2, 2)
	y := engine.SharedVector([]float64{8, 12})

	var out engine.Solution[float64]
	if err := eng.Solve(context.Background(), &out, a, y); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %.3f\n", out.X.At(0), out.X.At(1))
	// Output: [1.000 2.000] [0.889 0.750]
}

// A bad member is reported, and its neighbours are solved all the same.
func ExampleBatchError() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	var out engine.Cholesky[float64]
	err := eng.Cholesky(context.Background(), &out, engine.Scalars([]float64{4, -1, 9}))

	var some *engine.BatchError
	if errors.As(err, &some) {
		fmt.Println(some)
	}
	fmt.Printf("%.1f\n", out.L.Data())
	// Output:
	// 1 of 3 members failed: not positive definite (member 1)
	// [2.0 NaN 3.0]
}

// Factor once; then add an observation and solve, each in O(n²).
func ExampleEngine_CholeskyUpdate() {
	ctx, eng := context.Background(), engine.New[float64](cpu.New())
	defer eng.Close()

	var precision engine.Cholesky[float64]
	var out engine.Solution[float64]
	err := errors.Join(
		eng.Cholesky(ctx, &precision, engine.SharedMatrix([]float64{1, 0, 0, 1}, 2, 2)),
		eng.CholeskyUpdate(ctx, &precision, precision, engine.SharedVector([]float64{1, 2}), engine.Batch[float64]{}),
		eng.CholeskySolve(ctx, &out, precision, engine.SharedVector([]float64{6, 12})),
	)
	fmt.Printf("%.3f %v\n", out.X.Data(), err)
	// Output: [1.000 2.000] <nil>
}

// The covariance of the last variable given the first two is a Schur complement.
func ExampleEngine_Complement() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	var out engine.Result[float64]
	err := eng.Complement(context.Background(), &out, engine.Partitioned[float64]{
		A: engine.SharedMatrix([]float64{2, 0, 0, 2}, 2, 2),
		B: engine.SharedVector([]float64{1, 1}),
		D: engine.Scalars([]float64{2, 3}),
	})
	fmt.Printf("%.3f %v\n", out.X.Data(), err)
	// Output: [1.000 2.000] <nil>
}

// (σ²I + 11ᵀ)⁻¹1 is 1/(σ² + n) in every entry. No n×n matrix is formed, and the two
// noise levels share the work on U.
func ExampleEngine_Woodbury() {
	eng := engine.New[float64](cpu.New())
	defer eng.Close()

	ones := make([]float64, 99)
	for i := range ones {
		ones[i] = 1
	}
	m := engine.LowRankSum[float64]{ZDiag: engine.Scalars([]float64{1, 101}), U: engine.SharedVector(ones)}

	var out engine.Solution[float64]
	err := eng.Woodbury(context.Background(), &out, m, engine.SharedVector(ones))
	fmt.Printf("%.4f %.4f by the %v path, %v\n", out.X.At(0)[0], out.X.At(1)[0], out.Path, err)
	// Output: 0.0100 0.0050 by the lowrank path, <nil>
}

func ExampleFromGonum() {
	eng := engine.New[float32](cpu.New())
	defer eng.Close()

	a := engine.FromGonum[float32](mat.NewDense(2, 2, []float64{0, 2, 4, 0}))
	identity := engine.SharedFromGonum[float32](mat.NewDiagDense(2, []float64{1, 1}))

	var out engine.Solution[float32]
	if err := eng.SolveGeneral(context.Background(), &out, a, identity); err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(out.X.Dense(0)))
	// Output:
	// ⎡   0  0.25⎤
	// ⎣ 0.5     0⎦
}
