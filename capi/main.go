// Capi is the C library, for -buildmode=c-shared; schur.h describes it. This file only converts between
// C's types and those of package bridge. Nothing else in the module needs cgo.
package main

// #include "private.h"
import "C"

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/schur/schur/capi/internal/bridge"
	"github.com/schur/schur/engine"
)

func main() {}

// guard does the work, unless one of the pointers that it needs is null.
func guard(anyNull bool, work func() error) *C.schur_error {
	code, message := bridge.BadInput, "a pointer is null"
	if !anyNull {
		code, message = bridge.Guard(work)
	}
	if code == bridge.OK {
		return nil
	}
	return C.schur_new_error(C.int32_t(code), (*C.char)(unsafe.Pointer(unsafe.StringData(message))), C.size_t(len(message)))
}

// handOver copies data, and a NUL, to memory that the caller frees. C.CBytes would end the process if it found none.
func handOver(data []byte, err error) (unsafe.Pointer, error) {
	if err != nil {
		return nil, err
	}
	block := C.calloc(C.size_t(len(data)+1), 1)
	if block == nil {
		return nil, fmt.Errorf("a reply of %d bytes is %w", len(data), engine.ErrTooLarge)
	}
	copy(unsafe.Slice((*byte)(block), len(data)), data)
	return block, nil
}

// replying is guard for work that gives text.
func replying(reply **C.char, work func() ([]byte, error)) *C.schur_error {
	return guard(reply == nil, func() error {
		text, err := handOver(work())
		*reply = (*C.char)(text)
		return err
	})
}

func list(buffers *C.schur_buffer, count C.size_t) []bridge.Buffer {
	return unsafe.Slice((*bridge.Buffer)(unsafe.Pointer(buffers)), count)
}

//export goRun
func goRun(request *C.char, length C.size_t, buffers *C.schur_buffer, count C.size_t, first C.int64_t, token C.schur_handle) *C.schur_error {
	return guard(request == nil || buffers == nil, func() error {
		return bridge.Run(unsafe.String((*byte)(unsafe.Pointer(request)), length), list(buffers, count), int(first), bridge.Handle(token))
	})
}

//export goDescribe
func goDescribe(request *C.char, reply **C.char) *C.schur_error {
	return replying(reply, func() ([]byte, error) { return bridge.Describe(C.GoString(request)) })
}

//export goFit
func goFit(request *C.char, buffers *C.schur_buffer, count C.size_t, token C.schur_handle, reply **C.char) *C.schur_error {
	if buffers == nil {
		count = 0
	}
	return replying(reply, func() ([]byte, error) {
		return bridge.Fit(C.GoString(request), list(buffers, count), bridge.Handle(token))
	})
}

//export goSetenv
func goSetenv(name, value *C.char) *C.schur_error {
	return guard(name == nil || value == nil, func() error { return os.Setenv(C.GoString(name), C.GoString(value)) })
}

//export goRetain
func goRetain(h C.schur_handle) *C.schur_error {
	return guard(false, func() error { return bridge.Retain(bridge.Handle(h)) })
}

//export goRelease
func goRelease(h C.schur_handle) *C.schur_error {
	return guard(false, func() error { return bridge.Release(bridge.Handle(h)) })
}

//export goToken
func goToken(token *C.schur_handle) *C.schur_error {
	return guard(token == nil, func() error {
		*token = C.schur_handle(bridge.NewToken())
		return nil
	})
}

//export goCancel
func goCancel(token C.schur_handle) *C.schur_error {
	return guard(false, func() error { return bridge.Cancel(bridge.Handle(token)) })
}

//export goSave
func goSave(state C.schur_handle, file *C.schur_buffer) *C.schur_error {
	return guard(file == nil, func() error {
		data, err := bridge.Save(bridge.Handle(state))
		file.data, err = handOver(data, err)
		file.bytes = C.size_t(len(data))
		return err
	})
}

//export goLoad
func goLoad(name, precision *C.char, file *C.schur_buffer, state *C.schur_handle) *C.schur_error {
	return guard(file == nil || state == nil, func() error {
		h, err := bridge.Load(C.GoString(name), C.GoString(precision), list(file, 1)[0])
		*state = C.schur_handle(h)
		return err
	})
}

//export goAllocate
func goAllocate(card C.int32_t, bytes C.size_t, memory *C.schur_handle, address *C.uint64_t) *C.schur_error {
	return guard(memory == nil || address == nil, func() error {
		h, at, err := bridge.Allocate(int(card), uintptr(bytes))
		*memory, *address = C.schur_handle(h), C.uint64_t(at)
		return err
	})
}

//export goDownload
func goDownload(card C.int32_t, to, from *C.schur_buffer) *C.schur_error {
	return guard(to == nil || from == nil, func() error { return bridge.Download(int(card), list(to, 1)[0], list(from, 1)[0]) })
}
