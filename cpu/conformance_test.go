package cpu_test

import (
	"testing"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/conformance"
)

func conform(t *testing.T, open func(...cpu.Option) engine.Backend) {
	config := conformance.Full()
	config.Guarded = true
	config.Skip = map[string]string{
		"float64/steps/functions-near-overflow": "the plain Exp is +Inf from 709.44 on amd64, as math.Exp is, and the plain Erfcx is 0 above 1e308",
		",allocation":                           "plain.Function allocates a closure for each Map of each member",
	}
	config.WithThreads = func(n int) engine.Backend { return open(cpu.WithThreads(n)) }
	conformance.Run(t, func() engine.Backend { return open() }, config)
}

func TestGonumConforms(t *testing.T) { conform(t, cpu.Gonum) }

func TestTunedConforms(t *testing.T) { conform(t, cpu.New) }
