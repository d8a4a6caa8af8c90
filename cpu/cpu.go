// Package cpu provides the backends that run on the host's processor.
package cpu

import (
	"fmt"
	"os"
	"runtime"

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

// New returns the tuned backend. It uses AVX-512, AVX2 or NEON where the processor has them, and
// portable code elsewhere. For small members it makes machine code at run time, if the system allows.
//
// The environment variable SCHUR_CPU forces "avx512", "avx2", "neon" or "portable", and
// SCHUR_JIT=0 forbids machine code at run time, which NEON needs. If either asks for what
// cannot be had, every operation returns an error that says so.
func New(options ...Option) engine.Backend {
	b := open(options)
	b.instructionSet, b.refusal = chooseInstructionSet(os.Getenv("SCHUR_CPU"), os.Getenv("SCHUR_JIT"))
	b.name = fmt.Sprintf("cpu (%s)", b.isa.Name)
	return b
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
	instructionSet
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

func (b *backend) Threads() int { return b.threads }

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
