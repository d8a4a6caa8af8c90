package native

import (
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// dlopen binds every symbol at once. A missing one is then an error, where at its first call it would end the process.
func dlopen(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func dlsym(handle uintptr, name string) (uintptr, error) { return purego.Dlsym(handle, name) }

func call(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func fileOf(address uintptr) string {
	dladdr, err := dlsym(purego.RTLD_DEFAULT, "dladdr")
	if err != nil {
		return ""
	}
	var info struct { // Dl_info
		file *byte
		_    [3]uintptr
	}
	Func{address: dladdr}.Call(address, uintptr(unsafe.Pointer(&info)))
	return unix.BytePtrToString(info.file)
}
