package cuda

import (
	"flag"
	"testing"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/conformance"
)

var (
	onlySize = flag.Int("size", 0, "run the conformance suite at this size alone")
	shards   = flag.Int("shards", 1, "split the conformance suite's cases into this many parts")
	shard    = flag.Int("shard", 0, "the part to run, from 0")
)

// The simulator is slow to run, and on the fused route every case compiles a kernel.
// There, a case takes each size in one precision only.
func conformanceConfig(route Route) conformance.Config {
	config := conformance.Full()
	if simulator != nil {
		config = conformance.Brief()
	}
	if route == Fused {
		config.Sizes, config.Stride = conformance.Brief().Sizes, 2
	}
	if *onlySize > 0 {
		config.Sizes = []int{*onlySize}
	}
	config.Shard, config.Shards = *shard, *shards
	return config
}

func TestConformance(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		conformance.Run(t, func() engine.Backend {
			b := newBackend(t, WithRoute(route))
			if simulator != nil {
				cramp(b)
			}
			return b
		}, conformanceConfig(route))
	})
}
