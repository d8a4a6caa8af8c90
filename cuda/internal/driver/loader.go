//go:build !gorgonia

package driver

import (
	"runtime"
	"unsafe"

	"github.com/schur/schur/cuda/internal/native"
)

// Binding says which implementation of Calls this build has.
const Binding = "the run-time loader"

func libraryPath() string        { return native.DriverPath() }
func newCalls(cu *symbols) Calls { return loader{cu} }

// loader implements Calls on the symbols found at run time.
type loader struct{ cu *symbols }

func (l loader) Retain(device int) (c Context, err error) {
	err = check(l.cu.PrimaryCtxRetain, uintptr(unsafe.Pointer(&c)), uintptr(device))
	return c, err
}

func (l loader) Release(device int) error { return check(l.cu.PrimaryCtxRelease, uintptr(device)) }
func (l loader) Push(c Context) error     { return check(l.cu.CtxPushCurrent, uintptr(c)) }

func (l loader) Pop() error {
	var popped Context
	return check(l.cu.CtxPopCurrent, uintptr(unsafe.Pointer(&popped)))
}

func (l loader) Alloc(bytes int) (p Ptr, err error) {
	err = check(l.cu.MemAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	return p, err
}

func (l loader) Free(p Ptr) error { return check(l.cu.MemFree, uintptr(p)) }

func (l loader) ToDevice(dst Ptr, src []byte, s Stream) error {
	return check(l.cu.MemcpyHtoDAsync, uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), uintptr(s))
}

func (l loader) ToHost(dst []byte, src Ptr, s Stream) error {
	return check(l.cu.MemcpyDtoHAsync, uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)), uintptr(s))
}

// NewStream makes a stream that waits for the default one, where other code in the process may be writing our inputs.
func (l loader) NewStream() (s Stream, err error) {
	err = check(l.cu.StreamCreate, uintptr(unsafe.Pointer(&s)), 0)
	return s, err
}

func (l loader) Synchronize(s Stream) error   { return check(l.cu.StreamSynchronize, uintptr(s)) }
func (l loader) DestroyStream(s Stream) error { return check(l.cu.StreamDestroy, uintptr(s)) }

func (l loader) Load(image []byte) (m Module, err error) {
	err = check(l.cu.ModuleLoadData, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&image[0])))
	return m, err
}

func (l loader) Function(m Module, name string) (f Function, err error) {
	err = check(l.cu.ModuleGetFunction, uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(native.CString(name))))
	return f, err
}

func (l loader) Unload(m Module) error { return check(l.cu.ModuleUnload, uintptr(m)) }

func (l loader) Launch(f Function, grid Grid, s Stream, args []int64) error {
	var pinner runtime.Pinner
	pinner.Pin(&args[0])
	defer pinner.Unpin()
	return check(l.cu.LaunchKernel, uintptr(f), uintptr(grid.Blocks), 1, 1, uintptr(grid.Threads), 1, 1,
		uintptr(grid.SharedBytes), uintptr(s), uintptr(unsafe.Pointer(&pointers(args)[0])), 0)
}
