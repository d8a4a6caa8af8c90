// Package executable puts machine code where the processor may run it, and calls it.
//
// Memory is mapped writable, filled, and then made executable. It is never both at once.
package executable

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Code is machine code in memory. That goes back to the system once the Code is unreachable.
type Code struct{ memory []byte }

var mapped atomic.Int64

// Mapped returns the bytes of code that have not gone back yet.
func Mapped() int { return int(mapped.Load()) }

// Load returns an error if the system will not run code that was made at run time.
func Load(code []byte) (*Code, error) {
	memory, err := mapWritable(len(code))
	if err != nil {
		return nil, fmt.Errorf("the system refuses memory for code: %w", err)
	}
	mapped.Add(int64(len(memory)))
	copy(memory, code)
	if err := makeExecutable(memory); err != nil {
		release(memory)
		return nil, fmt.Errorf("the system refuses executable memory: %w", err)
	}
	c := &Code{memory}
	runtime.AddCleanup(c, release, memory)
	return c, nil
}

func release(memory []byte) {
	if unmap(memory) == nil {
		mapped.Add(-int64(len(memory)))
	}
}

// Arguments are what code finds in its registers. Package asm says which.
type Arguments struct {
	Frame, Constants unsafe.Pointer
	Bases            *uintptr
	Members          *int
}

// Call runs the routine at an offset. Go cannot preempt that, so it should be short.
func (c *Code) Call(offset int, args *Arguments) {
	call(&c.memory[offset], args)
	runtime.KeepAlive(c)
}
