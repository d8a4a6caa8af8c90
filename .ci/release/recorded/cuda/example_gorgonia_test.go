//go:build gorgonia

package cuda_test

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/schur/schur/cuda"
	"github.com/schur/schur/engine"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A program that keeps its data on the card with gorgonia.org/cu solves with it in place.
func ExampleMatrices() {
	runtime.LockOSThread() // a context belongs to a thread
	defer runtime.UnlockOSThread()
	card := cu.Device(0)
	primary, err := card.RetainPrimaryCtx()
	check(err)
	defer card.ReleasePrimaryCtx()
	check(cu.SetCurrentContext(primary))

	host := [12]float64{
		4, 2, 2, 3, 2, 0, 0, 8, // two matrices
		8, 7, 2, 4, // and their right sides
	}
	data, err := cu.MemAlloc(int64(unsafe.Sizeof(host)))
	check(err)
	defer cu.MemFree(data)
	check(cu.MemcpyHtoD(data, unsafe.Pointer(&host), int64(unsafe.Sizeof(host))))

	backend, err := cuda.New()
	check(err)
	eng := engine.New[float64](backend)
	defer eng.Close()

	var out engine.Solution[float64]
	defer out.Close()
	a, y := cuda.Matrices(eng, data, 2, 2, 2), cuda.Matrices(eng, data+8*8, 2, 2, 1)
	check(eng.Solve(context.Background(), &out, a, y))

	var x [4]float64
	solved, _ := cuda.Pointer(out.X)
	check(cu.MemcpyDtoH(unsafe.Pointer(&x), solved, int64(unsafe.Sizeof(x))))
	fmt.Printf("%.2f\n", x)

	tooMany := cuda.Matrices(eng, data, 4, 2, 2)
	fmt.Println(eng.Solve(context.Background(), &out, tooMany, y))
	// Output:
	// [1.25 1.50 1.00 0.50]
	// a has 96 bytes, too few for 4×2×2
}
