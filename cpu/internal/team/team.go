// Package team spreads numbered tasks over goroutines.
package team

import (
	"sync"
	"sync/atomic"

	"github.com/schur/schur/internal/memory"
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
// which is the caller's, and take the next task when they are free. If one panics with a
// [memory.Shortage], the others stop too, and the panic goes on in the caller's.
func (t Team) Each(count int, do func(thread, task int)) {
	if t.Size <= 1 || count <= 1 {
		for task := 0; task < count && !t.Cancelled(); task++ {
			do(0, task)
		}
		return
	}
	var all struct {
		next     atomic.Int64
		helpers  sync.WaitGroup
		shortage atomic.Value
	}
	take := func(thread int) (err error) {
		defer memory.Catch(&err)
		for task := int(all.next.Add(1)) - 1; task < count && !t.Cancelled(); task = int(all.next.Add(1)) - 1 {
			do(thread, task)
		}
		return nil
	}
	work := func(thread int) {
		if err := take(thread); err != nil {
			all.next.Store(int64(count))
			all.shortage.Store(err)
		}
	}
	for thread := 1; thread < min(t.Size, count); thread++ {
		all.helpers.Go(func() { work(thread) })
	}
	work(0)
	all.helpers.Wait()
	if err := all.shortage.Load(); err != nil {
		panic(err)
	}
}
