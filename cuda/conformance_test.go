package cuda

import (
	"flag"
	"testing"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/conformance"
)

var thorough = flag.Bool("thorough", false, "run the conformance suite at many sizes, which is the default on a GPU")

func TestConformance(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		config := conformance.Brief()
		if *thorough || simulator == nil {
			config = conformance.Full()
			if route == Fused { // every case compiles a kernel, so one size for each kind of team
				config.Sizes = []int{3, 8, 17, 32, 65, 129}
			}
		}
		conformance.Run(t, func() engine.Backend {
			b := newBackend(t, WithRoute(route))
			if simulator != nil {
				cramp(b)
			}
			return b
		}, config)
	})
}
