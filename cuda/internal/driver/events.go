package driver

import (
	"sync"
	"time"
	"unsafe"

	"github.com/schur/schur/cuda/internal/native"
)

// An Event is a point in a stream, which the card stamps with its own clock.
type Event uintptr

// Events is the calls that only benchmarks need. Like a card's, they need a current context.
type Events struct {
	cu struct {
		Create  native.Func `sym:"cuEventCreate"`
		Record  native.Func `sym:"cuEventRecord"`
		Elapsed native.Func `sym:"cuEventElapsedTime"` // drivers before 12.8 have no _v2
		Destroy native.Func `sym:"cuEventDestroy_v2"`
	}
}

// OpenEvents finds them, once in a process.
var OpenEvents = sync.OnceValues(func() (*Events, error) {
	library, err := native.Open(libraryPath())
	if err != nil {
		return nil, err
	}
	e := new(Events)
	return e, library.Bind(&e.cu)
})

// Create returns an event, to be destroyed after use.
func (e *Events) Create() (event Event, err error) {
	err = check(e.cu.Create, uintptr(unsafe.Pointer(&event)), 0)
	return event, err
}

// Record queues the event.
func (e *Events) Record(event Event, s Stream) error {
	return check(e.cu.Record, uintptr(event), uintptr(s))
}

// Elapsed returns the time between two events that have happened.
func (e *Events) Elapsed(start, end Event) (time.Duration, error) {
	var milliseconds float32
	err := check(e.cu.Elapsed, uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// Destroy releases the event.
func (e *Events) Destroy(event Event) error { return check(e.cu.Destroy, uintptr(event)) }
