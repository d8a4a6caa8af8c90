package run

import (
	"sync"

	"github.com/schur/schur/internal/program"
)

// A Runner performs calls on one backend. It is safe for concurrent use.
type Runner[T program.Float] runnerFields[T]

type runnerFields[T program.Float] = struct {
	_ [0]*T // lets T be inferred from the fields
	*session
	defaults Settings
}

// A session is what runners that differ only in their defaults share.
type session struct {
	backend Backend
	cache   procedureCache
	calls   sync.Pool    // of *Call
	open    sync.RWMutex // held for reading during a call
	closed  bool
}

// New returns a runner that owns the backend.
func New[T program.Float](backend Backend) *Runner[T] {
	return &Runner[T]{session: &session{backend: backend}}
}

// With returns a runner on the same session whose calls start from the options.
func With[T program.Float, Option ~func(*Settings)](r *Runner[T], options []Option) *Runner[T] {
	derived := new(Runner[T])
	if r != nil {
		*derived = *r
	}
	apply(&derived.defaults, options)
	return derived
}

// Backend returns the backend, or nil.
func (r *Runner[T]) Backend() Backend {
	if r == nil || r.session == nil {
		return nil
	}
	return r.backend
}

func (r *Runner[T]) hasBackend() bool { return r.Backend() != nil }

// Name returns the backend's name, or "" if there is none.
func (r *Runner[T]) Name() string {
	if !r.hasBackend() {
		return ""
	}
	return r.backend.Name()
}

// Close waits for calls in progress, and closes the backend.
func (r *Runner[T]) Close() error {
	if !r.hasBackend() {
		return nil
	}
	r.open.Lock()
	defer r.open.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	return r.backend.Close()
}

// enter keeps the backend open until leave.
func (r *Runner[T]) enter() error {
	if !r.hasBackend() {
		return ErrClosed
	}
	r.open.RLock()
	if r.closed {
		r.open.RUnlock()
		return ErrClosed
	}
	return nil
}

func (r *Runner[T]) leave() { r.open.RUnlock() }
