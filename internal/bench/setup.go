package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/bench/workload"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Setup is one way to run the engine.
type Setup struct {
	Backend string // cpu, gonum or cuda
	Element program.Element
	Threads int // on the CPU

	Route    cuda.Route // on a GPU
	Resident bool       // operands and results stay on the GPU
}

// OnGPU reports whether the backend is cuda.
func (s Setup) OnGPU() bool { return s.Backend == "cuda" }

func (s Setup) open() (engine.Backend, error) {
	switch s.Backend {
	case "cuda":
		return cuda.New(cuda.WithRoute(s.Route))
	case "gonum":
		return cpu.Gonum(cpu.WithThreads(s.Threads)), nil
	}
	return cpu.New(cpu.WithThreads(s.Threads)), nil
}

// Describe returns the backend's own name, which includes its hardware.
func (s Setup) Describe() (string, error) {
	backend, err := s.open()
	if err != nil {
		return "", err
	}
	return backend.Name(), backend.Close()
}

// Simulated reports whether a backend's name is that of the CUDA simulator.
func Simulated(name string) bool { return strings.Contains(name, "not a GPU") }

// ErrSimulated is the error for a measurement that would be nothing but the simulator's times.
var ErrSimulated = errors.New("the CUDA device is the simulator, whose times mean nothing")

func (s Setup) label() string {
	switch {
	case !s.OnGPU():
		return s.Backend
	case s.Resident:
		return fmt.Sprintf("cuda %s resident", s.Route)
	}
	return fmt.Sprintf("cuda %s transfers", s.Route)
}

// Enter returns the entry that solves p on an engine of its own.
func (s Setup) Enter(p *workload.Problem) Entry {
	return func(context.Context) (Contender, error) {
		backend, err := s.open()
		if err != nil {
			return Contender{}, err
		}
		c := Contender{Problem: p, Name: s.label(), Element: s.Element, Threads: s.Threads, Heap: !s.OnGPU()}
		if Simulated(backend.Name()) {
			c.Untimed, c.Note = true, "simulator: checked, not timed"
		}
		solver, err := p.Bind(backend, s.Element, s.Resident)
		stopwatch, _ := backend.(run.Stopwatch)
		c.Runner = Local{solver, stopwatch}
		return c, err
	}
}

// Named returns the entry under another name.
func (e Entry) Named(name string) Entry {
	return func(ctx context.Context) (Contender, error) {
		c, err := e(ctx)
		c.Name = name
		return c, err
	}
}

// Local times a solver in this process: by the stopwatch or, if that is nil, by the host's clock.
type Local struct {
	workload.Solver
	Stopwatch run.Stopwatch
}

// Time implements Runner.
func (l Local) Time(ctx context.Context, repeats int) (time.Duration, error) {
	work := func() (err error) {
		for i := 0; i < repeats && err == nil; i++ {
			err = l.Run(ctx)
		}
		return err
	}
	if l.Stopwatch != nil {
		return l.Stopwatch.Time(work)
	}
	start := time.Now()
	err := work()
	return time.Since(start), err
}
