package memory

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages spares the TLB on strided walks. It is only a hint, so failure is harmless.
// Users may decline it, since a virtual machine that returns idle memory to its host is slow to get huge pages back.
func adviseHugePages(block []byte) {
	if os.Getenv("SCHUR_HUGE_PAGES") == "0" {
		return
	}
	skip := int(-uintptr(unsafe.Pointer(&block[0])) % uintptr(os.Getpagesize()))
	_ = unix.Madvise(block[skip:], unix.MADV_HUGEPAGE)
}

// physicalBytes returns the machine's memory, or the container's share if that is less.
func physicalBytes() uint64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return unknownLimit
	}
	total := uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // 32 bits on some processors
	var share uint64
	if text, err := os.ReadFile("/sys/fs/cgroup/memory.max"); err == nil {
		if _, err := fmt.Sscan(string(text), &share); err == nil {
			return min(total, share)
		}
	}
	return total
}
