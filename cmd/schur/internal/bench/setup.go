package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/testkit/workload"
)

// A Setup is one way to run the engine.
type Setup struct {
	Backend string // cpu, gonum or cuda
	Element program.Element
	Threads int // on the CPU; 0 on a GPU

	Route    cuda.Route // on a GPU
	Resident bool       // operands and results stay on the GPU
	// Simulated says that the GPU is only the simulator. Identify sets it.
	Simulated bool
}

// OnGPU reports whether the backend is cuda.
func (s Setup) OnGPU() bool { return s.Backend == "cuda" }

func (s Setup) conditions() Conditions { return Conditions{s.Element.String(), s.Threads} }

func (s Setup) open() (engine.Backend, error) {
	switch s.Backend {
	case "cuda":
		return cuda.New(cuda.WithRoute(s.Route))
	case "gonum":
		return cpu.Gonum(cpu.WithThreads(s.Threads)), nil
	}
	return cpu.New(cpu.WithThreads(s.Threads)), nil
}

// Identify returns the backend's own name, which includes its hardware.
func (s *Setup) Identify() (string, error) {
	backend, err := s.open()
	if err != nil {
		return "", err
	}
	s.Simulated = strings.Contains(backend.Name(), "not a GPU")
	return backend.Name(), backend.Close()
}

// batchScale adapts a full batch to the backend: a GPU needs more to hide the cost of a launch,
// and gonum is too slow for the cache to matter. The simulator gets one member.
func (s Setup) batchScale() float64 {
	switch {
	case s.Simulated:
		return 0
	case s.OnGPU():
		return 8
	case s.Backend == "gonum":
		return 1.0 / 16
	}
	return 1
}

// ErrSimulated is the error for a measurement that would be nothing but the simulator's times.
var ErrSimulated = errors.New("the CUDA device is the simulator, whose times mean nothing")

// label names the setup. The fused route leaves what is too large to the vendor route, so only a run can name it.
func (s Setup) label(ctx context.Context, backend engine.Backend, solver workload.Solver) (_ string, err error) {
	if !s.OnGPU() {
		return s.Backend, nil
	}
	route := string(s.Route)
	if s.Route == cuda.Fused {
		err = solver.Run(ctx)
		switch fused, vendor := backend.(interface{ Taken() (fused, vendor bool) }).Taken(); {
		case fused && vendor:
			route = "part-fused"
		case vendor:
			route = "unfused"
		}
	}
	if s.Resident {
		return fmt.Sprintf("cuda %s resident", route), err
	}
	return fmt.Sprintf("cuda %s transfers", route), err
}

// Enter returns the entry that solves p on an engine of its own.
func (s Setup) Enter(p *workload.Problem) Entry {
	return func(ctx context.Context) (Contender, error) {
		backend, err := s.open()
		if err != nil {
			return Contender{}, err
		}
		solver, err := p.Bind(backend, s.Element, s.Resident)
		if err != nil {
			return Contender{}, err
		}
		name, err := s.label(ctx, backend, solver)
		if err != nil {
			return Contender{}, errors.Join(fmt.Errorf("%v, %s, %v: %w", p.Task, name, s.Element, err), solver.Close())
		}
		c := Contender{Problem: p, Name: name, Element: s.Element, Threads: s.Threads, Heap: !s.OnGPU()}
		c.Transfers = s.OnGPU() && !s.Resident
		if s.Simulated {
			c.Untimed, c.Note = true, "simulator: checked, not timed"
		}
		stopwatch, _ := backend.(run.Stopwatch)
		local := Local{Solver: solver, Stopwatch: stopwatch}
		if s.Backend == "gonum" {
			local.Threads = s.Threads
		}
		c.Runner = local
		return c, nil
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
	Threads   int // unless 0, the most that may run at once
}

// Time implements Runner.
func (l Local) Time(ctx context.Context, repeats int) (time.Duration, error) {
	if l.Threads > 0 { // or gonum would use every core for a large product
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(l.Threads))
	}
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
