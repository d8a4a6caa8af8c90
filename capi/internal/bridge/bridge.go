// Package bridge is the C interface in plain Go: requests in JSON, the caller's memory as buffers, and numbers for
// handles. capi/schur.h gives the contract. Nothing that a caller gets wrong, short of an address, may end the process.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/schur/schur"
	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/run"
)

// A Code is the header's kind of error.
type Code int32

// The codes.
const (
	OK Code = iota
	SomeFailed
	BadInput
	NoMemory
	Cancelled
	Failed
)

// Guard does the work, and turns its error or its panic into a code and a message.
func Guard(work func() error) (code Code, message string) {
	defer func() {
		if cause := recover(); cause != nil {
			code, message = Failed, fmt.Sprint("a fault in schur: ", cause)
		}
	}()
	err := unlessShort(work)
	if err == nil {
		return OK, ""
	}
	switch _, short := errors.AsType[memory.Shortage](err); {
	case run.Completed(err):
		code = SomeFailed
	case errors.Is(err, context.Canceled):
		code = Cancelled
	case errors.Is(err, engine.ErrTooLarge) || short:
		code = NoMemory
	case errors.Is(err, engine.ErrOperand) || errors.Is(err, schur.ErrUnknownBackend):
		code = BadInput
	default:
		code = Failed
	}
	return code, err.Error()
}

func unlessShort(work func() error) (err error) {
	defer memory.Catch(&err)
	return work()
}

func refuse(format string, args ...any) error { return run.BadOperand(format, args...) }

// decode refuses a field that this version does not know.
func decode(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse("the request cannot be read: %v", err)
	}
	return nil
}

// A Buffer is the header's: some of the caller's memory, on the host or on a card.
type Buffer struct {
	Data  unsafe.Pointer
	Bytes uintptr
}

// check requires count elements of the given size.
func (b Buffer) check(name string, count, size int) error {
	switch {
	case b.Bytes%uintptr(size) != 0 || b.Bytes/uintptr(size) != uintptr(count):
		return refuse("the buffer for %s has %d bytes; wanted %d elements of %d bytes", name, b.Bytes, count, size)
	case count > 0 && (b.Data == nil || uintptr(b.Data)%uintptr(size) != 0 || uintptr(b.Data)+b.Bytes < b.Bytes):
		return refuse("the buffer for %s is at %p; wanted an address that is a multiple of %d, and not null", name, b.Data, size)
	}
	return nil
}

func (b Buffer) overlaps(c Buffer) bool {
	return b.Bytes > 0 && c.Bytes > 0 && uintptr(b.Data) < uintptr(c.Data)+c.Bytes && uintptr(c.Data) < uintptr(b.Data)+b.Bytes
}

// elements views a buffer on the host that has been checked.
func elements[E any](b Buffer) []E {
	if b.Bytes == 0 {
		return nil
	}
	return unsafe.Slice((*E)(b.Data), b.Bytes/unsafe.Sizeof(*new(E)))
}

// A place is where to compute. Its engines stay open as long as the process.
type place struct {
	Backend string
	Threads int
}

var engines = struct {
	sync.Mutex
	open map[[2]any]any // by the place and a zero of the precision
}{open: map[[2]any]any{}}

func engineAt[T engine.Float](p place) (*engine.Engine[T], error) {
	switch {
	case p.Backend == "":
		p.Backend = "cpu"
	case strings.HasPrefix(p.Backend, "cuda"): // what lives on a card belongs to one engine
		p = place{Backend: strings.TrimSuffix(p.Backend, ":0")}
	}
	engines.Lock()
	defer engines.Unlock()
	key := [2]any{p, T(0)}
	if e, isOpen := engines.open[key]; isOpen {
		return e.(*engine.Engine[T]), nil
	}
	e, err := schur.Open[T](p.Backend, cpu.WithThreads(p.Threads))
	if err == nil {
		engines.open[key] = e
	}
	return e, err
}
