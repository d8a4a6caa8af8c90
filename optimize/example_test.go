package optimize_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/optimize"
)

func nile() engine.Batch[float64] {
	text, err := os.ReadFile("../examples/nile.csv")
	if err != nil {
		log.Fatal(err)
	}
	var flows []float64
	for _, row := range strings.Fields(string(text))[1:] {
		flow, err := strconv.ParseFloat(row[len("1871,"):], 64)
		if err != nil {
			log.Fatal(err)
		}
		flows = append(flows, flow)
	}
	return engine.SharedVector(flows)
}

// The two variances of a local level model of the Nile, by their logarithms. Durbin and Koopman find 15099 and 1469.1.
func ExampleMaximize() {
	ctx, flows, one := context.Background(), nile(), engine.SharedScalar(1.0)
	e := engine.New[float64](cpu.New())
	defer e.Close()

	var slopes gaussian.Slopes[float64]
	evidence := func(trials []optimize.Trial) error {
		t := &trials[0]
		r, q := math.Exp(t.X[0]), math.Exp(t.X[1])
		model := gaussian.StateSpace[float64]{F: one, Q: engine.SharedScalar(q), Sensors: gaussian.Linear[float64]{H: one, RDiag: engine.SharedScalar(r)}}
		err := gaussian.Gradient(ctx, e, &slopes, gaussian.Normal[float64]{Mean: one, Cov: one}, model, flows, gaussian.WithDiffuse(one))
		if err == nil {
			t.Value, t.Gradient[0], t.Gradient[1] = slopes.LogEvidence.Data()[0], r*slopes.ByRDiag.Data()[0], q*slopes.ByQ.Data()[0]
		}
		return err
	}
	maxima, err := optimize.Maximize(ctx, evidence, [][]float64{{9, 9}}, optimize.Bounds{})
	if err != nil {
		fmt.Println(err)
		return
	}
	best := maxima[0]
	fmt.Printf("r = %.3e, q = %.3e, log evidence %.3f\n", math.Exp(best.X[0]), math.Exp(best.X[1]), best.Value)
	// Output: r = 1.510e+04, q = 1.469e+03, log evidence -633.465
}
