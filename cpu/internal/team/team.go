// Package team spreads numbered tasks over goroutines.
package team

import (
	"sync/atomic"

	"github.com/schur/schur/internal/threads"
)

// A Team is a number of threads, and the signal for them to give up.
type Team struct {
	Size int
	Done <-chan struct{}
}

// Cancelled reports whether the work should be abandoned.
func (t Team) Cancelled() bool {
	select {
	case <-t.Done:
		return true
	default:
		return false
	}
}

// AtMost returns the team cut down to no more than size threads, and no fewer than one.
func (t Team) AtMost(size int) Team {
	t.Size = max(1, min(t.Size, size))
	return t
}

// Each calls do for tasks 0, …, count − 1, unless cancelled. Threads are numbered from 0,
// which is the caller's, and take the next task when they are free. If one panics, as it may
// for want of memory, the others stop too, and the panic goes on in the caller's.
func (t Team) Each(count int, do func(thread, task int)) {
	if t.Size <= 1 || count <= 1 {
		for task := 0; task < count && !t.Cancelled(); task++ {
			do(0, task)
		}
		return
	}
	var next atomic.Int64
	threads.Run(min(t.Size, count), func(thread int) {
		defer next.Store(int64(count)) // so that a panic leaves the others nothing to take
		for task := int(next.Add(1)) - 1; task < count && !t.Cancelled(); task = int(next.Add(1)) - 1 {
			do(thread, task)
		}
	})
}
