package driver

import (
	"errors"
	"fmt"
)

var (
	// ErrNoDriver is wrapped by the error for a machine without the library.
	ErrNoDriver = errors.New("no NVIDIA driver")
	// ErrOutOfMemory matches any failure to allocate, by the driver or by a library.
	ErrOutOfMemory = errors.New("out of GPU memory")
	// ErrSticky matches the errors after which the context is useless until the process restarts.
	ErrSticky = errors.New("the GPU is unusable until the process restarts")
)

// Error is a CUresult other than success.
type Error struct {
	Call string
	Code int
}

const codeOutOfMemory = 2

var meanings = map[int]struct {
	text   string
	sticky bool
}{
	1:   {"invalid value", false},
	2:   {"out of memory", false},
	3:   {"driver not initialised", false},
	34:  {"this is the toolkit's stub library, not a driver", false},
	46:  {"the card is busy or in exclusive use", false},
	100: {"no card is visible", false},
	201: {"invalid context", false},
	209: {"no code for this card", false},
	214: {"uncorrectable memory error", true},
	226: {"contained hardware error", true},
	700: {"illegal address", true},
	701: {"too many resources for a launch", false},
	702: {"launch timed out", true},
	710: {"assertion failed on the device", true},
	714: {"hardware stack error", true},
	715: {"illegal instruction", true},
	716: {"misaligned address", true},
	717: {"invalid address space", true},
	718: {"invalid program counter", true},
	719: {"launch failed", true},
	721: {"tensor memory leak", true},
	803: {"the driver library and the kernel module differ in version", false},
	810: {"the MPS server ended this client", true},
	911: {"external device error", true},
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: CUDA error %d", e.Call, e.Code)
	if meaning, known := meanings[e.Code]; known {
		text += " (" + meaning.text + ")"
	}
	return text
}

// Is reports whether e is of the kind ErrOutOfMemory or ErrSticky.
func (e *Error) Is(kind error) bool {
	return kind == ErrOutOfMemory && e.Code == codeOutOfMemory || kind == ErrSticky && meanings[e.Code].sticky
}
