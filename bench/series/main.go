// Series times, on one thread, a tick of many tracks beside a plain Go loop, and the smoother and
// the gradient beside the filter. Contenders take turns, and each line gives the median of their ratios.
package main

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
)

type batch = engine.Batch[float64]

var ctx = context.Background()

func main() {
	runtime.GOMAXPROCS(1)
	e := engine.New[float64](cpu.New())
	fmt.Println(e.Name())
	for _, variance := range []float64{1e3, 1e6} {
		ticks(e, variance)
	}
	for _, p := range []problem{dense(2, 1), dense(4, 2), dense(8, 4), seasonal(5), seasonal(13)} {
		passes(e, p)
	}
}

func seconds(work func() error) float64 {
	start := time.Now()
	if err := work(); err != nil {
		log.Fatal(err)
	}
	return time.Since(start).Seconds()
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// ratio gives the median of a/b, and its quartiles.
func ratio(a, b []float64) string {
	ratios := make([]float64, len(a))
	for i := range a {
		ratios[i] = a[i] / b[i]
	}
	slices.Sort(ratios)
	return fmt.Sprintf("%.2f (%.2f to %.2f)", median(ratios), ratios[len(a)/4], ratios[3*len(a)/4])
}
