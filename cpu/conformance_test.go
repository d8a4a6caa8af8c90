package cpu_test

import (
	"testing"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/conformance"
)

func conform(t *testing.T, open func(...cpu.Option) engine.Backend, family cpu.Option) {
	config := conformance.Full()
	config.Guarded = true
	config.WithThreads = func(n int) engine.Backend { return open(family, cpu.WithThreads(n)) }
	conformance.Run(t, func() engine.Backend { return open(family) }, config)
}

func TestGonumConforms(t *testing.T) { conform(t, cpu.Gonum, nil) }

func TestTunedConforms(t *testing.T) { conform(t, cpu.New, nil) }

func TestEachFamilyConforms(t *testing.T) {
	for _, isa := range cpu.ISAs() {
		for name, family := range cpu.Families {
			t.Run(isa.Name+"-"+name, func(t *testing.T) {
				t.Setenv("SCHUR_CPU", isa.Name)
				conform(t, cpu.New, family)
			})
		}
	}
}
