// Package driver is the part of the CUDA driver API that the backend uses.
//
// Contexts, memory, streams, modules and launches go through the small interface Calls, which the run-time
// loader implements, or gorgonia.org/cu under the gorgonia build tag. The rest comes from the loader in both builds.
package driver

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/schur/schur/cuda/internal/native"
)

type (
	// Ptr is an address on the device.
	Ptr uint64
	// Context is a CUcontext.
	Context uintptr
	// Stream is a CUstream.
	Stream uintptr
	// Module is a CUmodule.
	Module uintptr
	// Function is a CUfunction.
	Function uintptr
)

// Add returns the address that many bytes on.
func (p Ptr) Add(bytes int) Ptr { return p + Ptr(bytes) }

// Grid is the shape of a launch. The batch goes on x, the only axis that reaches beyond 65,535.
type Grid struct{ Blocks, Threads, SharedBytes int }

// Calls has two implementations. All but the first three methods need a current context,
// and host memory in a copy must come from Card.AllocHost.
type Calls interface {
	Retain(device int) (Context, error)
	Release(device int) error
	Push(Context) error
	Pop() error

	Alloc(bytes int) (Ptr, error)
	Free(Ptr) error
	ToDevice(dst Ptr, src []byte, s Stream) error
	ToHost(dst []byte, src Ptr, s Stream) error

	NewStream() (Stream, error)
	Synchronize(Stream) error
	DestroyStream(Stream) error

	Load(image []byte) (Module, error)
	Function(m Module, name string) (Function, error)
	Unload(Module) error
	// Launch passes each argument as one 64-bit word, the only size that gorgonia.org/cu copies rightly.
	Launch(f Function, grid Grid, s Stream, args []int64) error
}

// Driver is the initialised driver library.
type Driver struct {
	Version int // 1000·major + 10·minor of the newest CUDA that it supports
	File    string
	cu      *symbols
	calls   Calls
}

// Open loads and initialises the driver, once in a process.
var Open = sync.OnceValues(func() (*Driver, error) {
	if err := native.CheckPathVariable(); err != nil {
		return nil, err
	}
	library, err := native.Open(libraryPath())
	if err != nil {
		return nil, fmt.Errorf("%w (%w); install version 525 or later, and give a container its GPUs (docker run --gpus all)", ErrNoDriver, err)
	}
	return start(library)
})

func start(library native.Library) (*Driver, error) {
	cu := new(symbols)
	if err := library.Bind(cu); err != nil {
		return nil, err
	}
	if err := check(cu.Init, 0); err != nil {
		return nil, fmt.Errorf("the NVIDIA driver did not start: %w", err)
	}
	var version int32
	err := check(cu.DriverGetVersion, uintptr(unsafe.Pointer(&version)))
	return &Driver{Version: int(version), File: cu.Init.File(), cu: cu, calls: newCalls(cu)}, err
}

// pointers lists the address of each argument, as cuLaunchKernel wants them.
func pointers(args []int64) []unsafe.Pointer {
	table := make([]unsafe.Pointer, len(args))
	for i := range args {
		table[i] = unsafe.Pointer(&args[i])
	}
	return table
}
