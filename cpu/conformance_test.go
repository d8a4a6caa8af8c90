package cpu_test

import (
	"slices"
	"testing"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/conformance"
)

func conform(t *testing.T, config conformance.Config, open func(...cpu.Option) engine.Backend, family cpu.Option) {
	config.Guarded = true
	config.WithThreads = func(n int) engine.Backend { return open(family, cpu.WithThreads(n)) }
	conformance.Run(t, func() engine.Backend { return open(family) }, config)
}

func TestGonumConforms(t *testing.T) { conform(t, conformance.Full(), cpu.Gonum, nil) }

func TestTunedConforms(t *testing.T) { conform(t, conformance.Full(), cpu.New, nil) }

func TestEachFamilyConforms(t *testing.T) {
	for _, isa := range cpu.ISAs() {
		for _, name := range []string{"lanes", "blocked"} {
			t.Run(isa.Name+"-"+name, func(t *testing.T) {
				t.Setenv("SCHUR_CPU", isa.Name)
				conform(t, conformance.Full(), cpu.New, cpu.Families[name])
			})
		}
	}
}

// Machine code is for small members, so their sizes are all that this takes.
func TestMachineCodeConforms(t *testing.T) {
	config := conformance.Full()
	config.Sizes, config.Work = slices.DeleteFunc(config.Sizes, func(n int) bool { return n > 17 }), 2000
	for _, isa := range cpu.AllISAs() {
		t.Run(isa.Name, func(t *testing.T) {
			t.Setenv("SCHUR_CPU", isa.Name)
			conform(t, config, cpu.New, cpu.Families["jit"])
		})
	}
}
