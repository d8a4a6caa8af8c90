package memory

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// unknownLimit stands in where the system does not say how much memory it has.
const unknownLimit = 64 << 30

// unlimited is more than any system has, and can be added to.
const unlimited = math.MaxInt64 / 2

// A capacity is the most bytes that the process can keep: in memory, and with swap.
type capacity struct{ memory, withSwap int64 }

var systemCapacity = sync.OnceValue(readCapacity)

// Limit returns the most bytes that a problem should hold at once, whatever else is in use.
// Go cannot recover from running out of memory, so more is refused beforehand.
func Limit() int { return limit() }

var limit = sync.OnceValue(func() int {
	u := currentUsage()
	return int(min(min(systemCapacity().memory, u.heap+u.unmapped)/4*3, math.MaxInt))
})

// small is the size below which an array is taken on trust, like all of Go's other allocations.
const small = 1 << 20

// Fits reports whether so many more bytes can be had now. It collects garbage before it says no.
func Fits(bytes int) bool {
	if bytes < small || currentUsage().admits(int64(bytes)) {
		return true
	}
	debug.FreeOSMemory()
	return currentUsage().admits(int64(bytes))
}

// A usage is the state of the process's memory, in bytes.
type usage struct {
	heap, idle int64 // the address space of Go's heap, and the part of it that holds nothing
	free       int64 // what more the machine or the container can hold
	unmapped   int64 // what more ulimit -v and -d let the heap grow by
}

func currentUsage() usage {
	const classes = "/memory/classes/"
	samples := []metrics.Sample{
		{Name: classes + "total:bytes"}, {Name: classes + "heap/released:bytes"},
		{Name: classes + "heap/free:bytes"}, {Name: classes + "heap/objects:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	total, released, idle, objects := bytes(0), bytes(1), bytes(1)+bytes(2), bytes(3)
	return usage{heap: objects + idle, idle: idle, free: less(systemCapacity().withSwap-(total-released), heapMargin), unmapped: unmappedBytes()}
}

// admits allows for a heap that never gives address space back, and whose idle part may be in
// pieces: that part is trusted with an array of half its size.
func (u usage) admits(bytes int64) bool { return bytes <= u.free && bytes <= max(u.unmapped, u.idle/2) }

// heapMargin is left for the small allocations that nobody checks.
const heapMargin = 64 << 20

// less returns room less a margin. Where room is short the margin shrinks, so that small work still runs.
func less(room, margin int64) int64 { return max(room-margin, room/5, 0) }

// A Shortage is the error for an array of so many bytes that does not fit beside what is in use.
type Shortage int

func (s Shortage) Error() string {
	return fmt.Sprintf("%.3g GB more than is in use", float64(s)/1e9)
}

// Catch turns the panic of [Grown] into an error. It must be deferred.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case Shortage:
		*err = cause
	default:
		panic(cause)
	}
}
