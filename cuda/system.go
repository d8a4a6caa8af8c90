package cuda

import (
	"errors"
	"fmt"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/cuda/internal/native"
	"github.com/schur/schur/cuda/internal/nvrtc"
)

// A System is what was found on this machine.
type System struct {
	Libraries []Library // the driver first
	Cards     []Card
}

// A Library is a shared library that the backend has loaded.
type Library struct{ Name, Version, File string }

// A Card is a GPU.
type Card struct {
	Name       string
	Capability string // as in "9.0"
	Memory     int    // bytes
}

// Inspect loads what [New] would, and reports as much as it found before any error.
func Inspect() (System, error) {
	var system System
	d, err := driver.Open()
	if err != nil {
		return system, err
	}
	version := fmt.Sprintf("for CUDA %d.%d, through %s", d.Version/1000, d.Version%1000/10, driver.Binding)
	system.Libraries = []Library{{"driver", version, d.File}}
	cards, err := visibleCards(d)
	if err != nil {
		return system, err
	}
	for _, card := range cards {
		system.Cards = append(system.Cards, Card{card.Name, fmt.Sprintf("%d.%d", card.Arch/10, card.Arch%10), card.Memory})
	}
	t, err := openToolkit(d, cards[0])
	if err != nil {
		return system, err
	}
	blas, solver := Library{Name: "cuBLAS"}, Library{Name: "cuSOLVER"}
	blas.Version, blas.File = t.libraries.BLAS()
	solver.Version, solver.File = t.libraries.Solver()
	system.Libraries = append(system.Libraries, blas, solver, Library{"NVRTC", t.compiler.Version, t.compiler.File})
	return system, nil
}

func visibleCards(d *driver.Driver) ([]driver.Properties, error) {
	cards, err := d.Cards()
	if err == nil && len(cards) == 0 {
		err = errors.New("the driver sees no card")
	}
	return cards, err
}

// A toolkit is the libraries of one CUDA installation, bound.
type toolkit struct {
	libraries *linalg.Libraries
	compiler  *nvrtc.Compiler
	target    int // the architecture that kernels are compiled for
}

// usableVersions lists the major versions of CUDA that a driver and a card can run, newest first.
func usableVersions(driverVersion, arch int) ([]int, error) {
	const oldestArch, oldestArchOf13 = 70, 75
	switch {
	case driverVersion < 12000:
		return nil, fmt.Errorf("the NVIDIA driver supports only CUDA %d; install version 525 or later", driverVersion/1000)
	case arch < oldestArch:
		return nil, fmt.Errorf("the card has compute capability %d.%d, and 7.0 or later is needed", arch/10, arch%10)
	case driverVersion < 13000 || arch < oldestArchOf13:
		return []int{12}, nil
	}
	return []int{13, 12}, nil
}

func openToolkit(d *driver.Driver, card driver.Properties) (toolkit, error) {
	versions, err := usableVersions(d.Version, card.Arch)
	if err != nil {
		return toolkit{}, err
	}
	found, err := native.OpenToolkit(versions...)
	if err != nil {
		return toolkit{}, err
	}
	t, err := bind(found)
	if err == nil {
		t.target, err = t.compiler.Target(card.Arch)
	}
	return t, err
}

func bind(found native.Toolkit) (toolkit, error) {
	headers, err := codegen.Headers()
	if err != nil {
		return toolkit{}, err
	}
	libraries, err := linalg.Bind(found)
	if err != nil {
		return toolkit{}, err
	}
	compiler, err := nvrtc.New(found.NVRTC, headers)
	return toolkit{libraries: libraries, compiler: compiler}, err
}
