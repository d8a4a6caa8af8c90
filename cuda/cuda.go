// Package cuda provides the backend that runs on an NVIDIA GPU.
//
// It needs no cgo: the driver, cuBLAS, cuSOLVER and NVRTC (CUDA 12 or 13) are loaded when [New] is
// called. They are sought in the folder that SCHUR_CUDA_PATH names, then on the loader's path, in
// CUDA_HOME, and in conda and pip installations.
//
// Batches on the host flow through the card in chunks, and may be larger than it. The copy usually takes
// longer than the arithmetic, so keep on the card, with [engine.Engine.Upload], what is used twice.
package cuda

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/engine"
)

// ErrNoDriver is wrapped by the error for a machine that has no NVIDIA driver at all.
var ErrNoDriver = driver.ErrNoDriver

// An Option configures a backend.
type Option func(*settings)

type settings struct {
	card  int
	route Route
}

// WithCard picks a card by the driver's numbering, which starts at the default, 0.
func WithCard(index int) Option { return func(s *settings) { s.card = index } }

// A Route is a way to run an operation on the card.
type Route string

// The routes.
const (
	// Auto leaves the choice to the backend, which takes Fused.
	Auto Route = "auto"
	// Fused runs an operation as one kernel, compiled for its shapes, if a member's live values fit
	// in registers or in shared memory. Larger members take Vendor.
	Fused Route = "fused"
	// Vendor runs each step as a batched call to cuSOLVER or cuBLAS, or as a small kernel.
	Vendor Route = "vendor"
)

const routeVariable = "SCHUR_CUDA_ROUTE"

// WithRoute forces a route, for tests and benchmarks. The default is the value of SCHUR_CUDA_ROUTE, or Auto.
func WithRoute(route Route) Option { return func(s *settings) { s.route = route } }

// New returns a backend on one card. If there is none, or a library is missing, the error says how to get it.
func New(options ...Option) (engine.Backend, error) {
	s := settings{route: Route(cmp.Or(os.Getenv(routeVariable), string(Auto)))}
	for _, set := range options {
		set(&s)
	}
	if !slices.Contains([]Route{Auto, Fused, Vendor}, s.route) {
		return nil, fmt.Errorf("cuda: the route (%s) is %q, not %s, %s or %s", routeVariable, s.route, Auto, Fused, Vendor)
	}
	b, err := open(s)
	if err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	return b, nil
}
