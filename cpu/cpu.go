// Package cpu provides the backends that run on the host's processor.
package cpu

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/schur/schur/cpu/internal/simd"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// mostThreads is more than any machine has. Each takes memory, even if it gets no work.
const mostThreads = 4096

// An Option configures a backend.
type Option func(*backend)

// WithThreads limits the threads that one call uses. The default, and the meaning of
// any n below 1, is GOMAXPROCS. Results do not depend on it.
func WithThreads(n int) Option {
	return func(b *backend) {
		if n >= 1 {
			b.threads = min(n, mostThreads)
		}
	}
}

// New returns the tuned backend, with AVX-512 or AVX2 kernels where the processor has
// them and portable code elsewhere.
//
// The environment variable SCHUR_CPU forces "avx512", "avx2" or "portable". If it names
// something that the processor lacks, every operation returns an error that says so.
func New(options ...Option) engine.Backend {
	b := open(options)
	b.isa, b.refusal = chooseISA(os.Getenv("SCHUR_CPU"))
	b.name = fmt.Sprintf("cpu (%s)", b.isa.Name)
	return b
}

func chooseISA(forced string) (simd.ISA, error) {
	var names []string
	for _, isa := range append(simd.Available(), simd.ISA{Name: "portable"}) {
		if isa.Name == cmp.Or(forced, isa.Name) {
			return isa, nil
		}
		names = append(names, isa.Name)
	}
	return simd.ISA{Name: "unavailable"}, fmt.Errorf("SCHUR_CPU is %q, but this machine has only %s", forced, strings.Join(names, ", "))
}

// Gonum returns the backend that runs each step with gonum's BLAS and LAPACK. It is the
// reference that the others are tested against.
func Gonum(options ...Option) engine.Backend {
	b := open(options)
	b.name = "gonum"
	return b
}

type backend struct {
	name    string
	threads int
	isa     simd.ISA // without kernels for portable code
	refusal error
	family  family

	float64s pool[float64]
	float32s pool[float32]
}

func open(options []Option) *backend {
	b := &backend{threads: runtime.GOMAXPROCS(0)}
	for _, set := range options {
		if set != nil {
			set(b)
		}
	}
	return b
}

func (b *backend) Name() string { return b.name }

func (b *backend) Compile(p *program.Program) (run.Plan, error) {
	if b.refusal != nil {
		return nil, b.refusal
	}
	if p.Element == program.Float32 {
		return compile(b, &b.float32s, p)
	}
	return compile(b, &b.float64s, p)
}

func (b *backend) Close() error {
	b.float64s.empty()
	b.float32s.empty()
	return nil
}
