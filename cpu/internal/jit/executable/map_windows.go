package executable

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func mapWritable(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func makeExecutable(memory []byte) error {
	var former uint32
	if err := windows.VirtualProtect(start(memory), uintptr(len(memory)), windows.PAGE_EXECUTE_READ, &former); err != nil {
		return err
	}
	if flushed, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), start(memory), uintptr(len(memory))); flushed == 0 {
		return err
	}
	return nil
}

func unmap(memory []byte) error { return windows.VirtualFree(start(memory), 0, windows.MEM_RELEASE) }

func start(memory []byte) uintptr { return uintptr(unsafe.Pointer(&memory[0])) }
