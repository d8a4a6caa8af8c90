// Package threads runs work on several goroutines as if it ran on the caller's: a panic in any of them
// reaches the caller, who may recover from it. Left on its own goroutine, it would end the process.
package threads

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Run calls work for the caller's thread, 0, and for the helpers 1, …, count − 1. Once all have ended, it repeats the first panic.
func Run(count int, work func(thread int)) {
	var all struct {
		helpers sync.WaitGroup
		cause   atomic.Pointer[any]
	}
	guarded := func(thread int) {
		defer func() {
			if cause := recover(); cause != nil {
				all.cause.CompareAndSwap(nil, new(located(cause)))
			}
		}()
		work(thread)
	}
	for thread := 1; thread < count; thread++ {
		all.helpers.Go(func() { guarded(thread) })
	}
	guarded(0)
	all.helpers.Wait()
	if cause := all.cause.Load(); cause != nil {
		panic(*cause)
	}
}

// located adds the stack to a fault that would not say where it happened.
func located(cause any) any {
	if fault, is := cause.(runtime.Error); is {
		return fmt.Errorf("%w\n%s", fault, debug.Stack())
	}
	return cause
}
