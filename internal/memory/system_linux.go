package memory

import (
	"fmt"
	"os"
	"runtime"
	"strings"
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

// readCapacity returns the machine's, or the container's share if that is less.
func readCapacity() capacity {
	machine, share := capacity{unknownLimit, unlimited}, cgroupLimit(os.DirFS("/"))
	if info := new(unix.Sysinfo_t); unix.Sysinfo(info) == nil {
		machine.memory = int64(info.Totalram) * int64(info.Unit)
		machine.withSwap = machine.memory + int64(info.Totalswap)*int64(info.Unit)
	}
	return capacity{min(machine.memory, share), min(machine.withSwap, share)}
}

// What the runtime maps besides arrays.
const (
	heapArena = 64 << 20 // Go's heap reserves address space in multiples of this
	// A dynamically linked program gets its threads from the C library, which gives each a stack and an arena.
	threadStack, threadArena = 8 << 20, 64 << 20
	// spareThreads is how many the runtime starts besides those that run Go code.
	spareThreads = 5
)

// unmappedBytes returns what more the heap may map: ulimit -v bounds all mappings, over a
// gigabyte of which Go reserves at its start, and ulimit -d the writable ones.
func unmappedBytes() int64 {
	space, data := resourceLimit(unix.RLIMIT_AS), resourceLimit(unix.RLIMIT_DATA)
	if min(space, data) == unlimited {
		return unlimited
	}
	status := contents(os.DirFS("/"), "/proc/self/status")
	var threadsToCome int64
	if runtime.NumCgoCall() > 0 { // a runtime that uses the C library has called it by now
		threadsToCome = max(0, int64(runtime.GOMAXPROCS(0))+spareThreads-field(status, "Threads"))
	}
	margin := heapMargin + threadsToCome*threadStack
	return min(
		less(space-field(status, "VmSize")<<10-heapArena, margin+threadsToCome*threadArena),
		less(data-field(status, "VmData")<<10, margin),
	)
}

func resourceLimit(resource int) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return unlimited
	}
	return int64(min(limit.Cur, unlimited))
}

// field returns the number on a line of /proc/self/status, or 0.
func field(status, name string) (n int64) {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}
