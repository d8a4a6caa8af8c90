// Package cpu provides the backends that run on the host's processor.
package cpu

import (
	"runtime"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An Option configures a backend.
type Option func(*backend)

// WithThreads limits the threads that one call uses. The default, and the meaning of
// any n below 1, is GOMAXPROCS. Results do not depend on it.
func WithThreads(n int) Option {
	return func(b *backend) {
		if n >= 1 {
			b.threads = n
		}
	}
}

// New returns the tuned backend.
func New(options ...Option) engine.Backend { return open("cpu", options) }

// Gonum returns the backend that runs each step with gonum's BLAS and LAPACK. It is the
// reference that the others are tested against.
func Gonum(options ...Option) engine.Backend { return open("gonum", options) }

type backend struct {
	name     string
	threads  int
	float64s pool[float64]
	float32s pool[float32]
}

func open(name string, options []Option) *backend {
	b := &backend{name: name, threads: runtime.GOMAXPROCS(0)}
	for _, set := range options {
		set(b)
	}
	return b
}

func (b *backend) Name() string { return b.name }

func (b *backend) Compile(p *program.Program) (run.Plan, error) {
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
