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

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
)

// ErrUnknownBackend is wrapped by the error for a name that Open does not know.
var ErrUnknownBackend = errors.New("unknown backend")

// Open returns an engine on the named backend: "cpu", "gonum", or "auto" for the fastest
// that the machine has. The options apply if that runs on the CPU.
func Open[T engine.Float](backend string, options ...cpu.Option) (*engine.Engine[T], error) {
	switch backend {
	case "auto", "cpu":
		return engine.New[T](cpu.New(options...)), nil
	case "gonum":
		return engine.New[T](cpu.Gonum(options...)), nil
	}
	return nil, fmt.Errorf("%w %q: want auto, cpu or gonum", ErrUnknownBackend, backend)
}
