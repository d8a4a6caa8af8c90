// Package team spreads numbered tasks over goroutines.
package team

import (
	"sync"
	"sync/atomic"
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
// which is the caller's, and take the next task when they are free.
func (t Team) Each(count int, do func(thread, task int)) {
	if t.Size <= 1 || count <= 1 {
		for task := 0; task < count && !t.Cancelled(); task++ {
			do(0, task)
		}
		return
	}
	var next atomic.Int64
	work := func(thread int) {
		for task := int(next.Add(1)) - 1; task < count && !t.Cancelled(); task = int(next.Add(1)) - 1 {
			do(thread, task)
		}
	}
	var helpers sync.WaitGroup
	for thread := 1; thread < min(t.Size, count); thread++ {
		helpers.Go(func() { work(thread) })
	}
	work(0)
	helpers.Wait()
}
