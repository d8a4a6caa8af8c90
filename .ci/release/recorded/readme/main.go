package main

import (
	"context"
	"fmt"
	"log"

	"github.com/schur/schur"
	"github.com/schur/schur/engine"
)

func main() {
	eng, err := schur.Open[float64]("auto") // a GPU if there is one, else the CPU
	if err != nil {
		log.Fatal(err)
	}
	defer eng.Close()

	a := engine.Matrices([]float64{4, 2, 2, 5, 9, 0, 0, 16}, 2, 2, 2) // two members, each 2×2
	y := engine.SharedVector([]float64{8, 12})                        // the same for both

	var out engine.Solution[float64]
	if err := eng.Solve(context.Background(), &out, a, y); err != nil {
		log.Fatal(err) // an *engine.BatchError names the members that failed
	}
	fmt.Printf("%.3f %.3f\n", out.X.At(0), out.X.At(1))
}
