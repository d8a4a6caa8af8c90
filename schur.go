// Package schur is a batched linear algebra engine for GPUs and CPUs. It solves millions of
// small problems, or a few large ones, and says of each whether its answer is good.
//
//	eng, err := schur.Open[float64]("auto")
//	if err != nil { … }
//	defer eng.Close()
//
//	var out engine.Solution[float64]
//	err = eng.Solve(ctx, &out, engine.Matrices(a, count, n, n), engine.Vectors(y, count, n))
//
// The operations are in package [engine]. This package only opens a backend by name; a
// program that imports engine and cpu instead stays statically linked.
package schur

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/engine"
)

// ErrUnknownBackend is wrapped by the error for a name that Open does not know.
var ErrUnknownBackend = errors.New("unknown backend")

// Open returns an engine on the named backend: "cuda" (or "cuda:1" for another card), "cpu", "gonum", or
// "auto", which is cuda if [cuda.NewVerified] succeeds and else cpu; that function's error says why.
// The options apply if it runs on the CPU.
func Open[T engine.Float](backend string, options ...cpu.Option) (*engine.Engine[T], error) {
	b, err := open[T](backend, options)
	if err != nil {
		return nil, err
	}
	return engine.New[T](b), nil
}

func open[T engine.Float](name string, options []cpu.Option) (engine.Backend, error) {
	switch name {
	case "auto":
		if gpu, err := cuda.NewVerified[T](); err == nil {
			return gpu, nil
		}
		return cpu.New(options...), nil
	case "cpu":
		return cpu.New(options...), nil
	case "gonum":
		return cpu.Gonum(options...), nil
	case "cuda":
		return cuda.New()
	}
	if number, found := strings.CutPrefix(name, "cuda:"); found {
		if card, err := strconv.Atoi(number); err == nil && card >= 0 {
			return cuda.New(cuda.WithCard(card))
		}
	}
	return nil, fmt.Errorf("%w %q: want auto, cpu, gonum, cuda or cuda:N", ErrUnknownBackend, name)
}
