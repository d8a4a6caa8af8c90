//go:build gorgonia

package driver

import (
	"errors"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/schur/schur/cuda/internal/native"
)

// Binding says which implementation of Calls this build has.
const Binding = "gorgonia.org/cu"

// libraryPath is the bare name, so that the loader gets the very driver that cu is linked to.
func libraryPath() string     { return native.DriverName }
func newCalls(*symbols) Calls { return gorgonia{} }

// gorgonia implements Calls on the plain functions of cu. Its Ctx type is avoided, since that can lose an error.
type gorgonia struct{}

// as converts between our handles and those of cu, which are structs around the same single pointer.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

// translate recovers the CUresult, which cu keeps in an unexported integer type.
func translate(call string, err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if code := reflect.ValueOf(cause); code.CanInt() {
			return &Error{call, int(code.Int())}
		}
	}
	return err
}

func (gorgonia) Retain(device int) (Context, error) {
	context, err := cu.Device(device).RetainPrimaryCtx()
	return as[Context](context), translate("cu.RetainPrimaryCtx", err)
}

func (gorgonia) Release(device int) error {
	return translate("cu.ReleasePrimaryCtx", cu.Device(device).ReleasePrimaryCtx())
}

func (gorgonia) Push(c Context) error {
	return translate("cu.PushCurrentCtx", cu.PushCurrentCtx(as[cu.CUContext](c)))
}

func (gorgonia) Pop() error {
	_, err := cu.PopCurrentCtx()
	return translate("cu.PopCurrentCtx", err)
}

func (gorgonia) Alloc(bytes int) (Ptr, error) {
	p, err := cu.MemAlloc(int64(bytes))
	return Ptr(p), translate("cu.MemAlloc", err)
}

func (gorgonia) Free(p Ptr) error { return translate("cu.MemFree", cu.MemFree(cu.DevicePtr(p))) }

func (gorgonia) ToDevice(dst Ptr, src []byte, s Stream) error {
	err := cu.MemcpyHtoDAsync(cu.DevicePtr(dst), unsafe.Pointer(&src[0]), int64(len(src)), as[cu.Stream](s))
	return translate("cu.MemcpyHtoDAsync", err)
}

func (gorgonia) ToHost(dst []byte, src Ptr, s Stream) error {
	err := cu.MemcpyDtoHAsync(unsafe.Pointer(&dst[0]), cu.DevicePtr(src), int64(len(dst)), as[cu.Stream](s))
	return translate("cu.MemcpyDtoHAsync", err)
}

func (gorgonia) NewStream() (Stream, error) {
	stream, err := cu.MakeStream(cu.DefaultStream)
	return as[Stream](stream), translate("cu.MakeStream", err)
}

func (gorgonia) Synchronize(s Stream) error {
	return translate("cu.Stream.Synchronize", as[cu.Stream](s).Synchronize())
}

func (gorgonia) DestroyStream(s Stream) error {
	stream := as[cu.Stream](s)
	return translate("cu.Stream.Destroy", stream.Destroy())
}

func (gorgonia) Load(image []byte) (Module, error) {
	module, err := cu.LoadData(string(image))
	return as[Module](module), translate("cu.LoadData", err)
}

func (gorgonia) Function(m Module, name string) (Function, error) {
	function, err := as[cu.Module](m).Function(name)
	return as[Function](function), translate("cu.Module.Function", err)
}

func (gorgonia) Unload(m Module) error {
	return translate("cu.Module.Unload", as[cu.Module](m).Unload())
}

func (gorgonia) Launch(f Function, grid Grid, s Stream, args []int64) error {
	err := as[cu.Function](f).Launch(grid.Blocks, 1, 1, grid.Threads, 1, 1, grid.SharedBytes, as[cu.Stream](s), pointers(args))
	return translate("cu.Function.Launch", err)
}
