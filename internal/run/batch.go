package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Layout is the shape of a batch. A shared one has Count 1.
type Layout struct {
	Count, Rows, Cols int
	Shared            bool
}

// entries returns how many numbers the batch holds, or −1 if no slice could hold them.
func (l Layout) entries() int {
	const most = math.MaxInt / 16
	total := uint(1)
	for _, n := range [...]int{l.Rows, l.Cols, l.Count} {
		high, low := bits.Mul(total, uint(n))
		if n < 0 || n > most || high != 0 || low > most {
			return -1
		}
		total = low
	}
	return int(total)
}

// A Batch holds row-major matrices of one shape, on the host or on a device.
// The zero value is an absent operand.
type Batch[T program.Float] batchFields[T]

type batchFields[T program.Float] = struct {
	layout  Layout
	host    []T
	device  Storage
	present bool
	defect  error // reported when the batch is used

	reasons []program.Status // of the call that wrote it, if any member failed; never written again
	spare   []T              // the array that a recycling call writes next

	selection *selection[T] // in place of host and device, for some members of another batch
}

// OnHost wraps data. If the layout does not fit it, the batch reports that when it is used.
func OnHost[T program.Float](data []T, layout Layout) Batch[T] {
	if layout.entries() != len(data) {
		return Defective[T](fmt.Errorf("has %d numbers, which is not %d×%d×%d", len(data), layout.Count, layout.Rows, layout.Cols))
	}
	return Batch[T]{layout: layout, host: slices.Clip(data), present: true}
}

// OnDevice wraps storage, like OnHost.
func OnDevice[T program.Float](storage Storage, layout Layout) Batch[T] {
	if n := layout.entries(); n < 0 || n*program.ElementOf[T]().Bytes() > storage.Len() {
		return Defective[T](fmt.Errorf("has %d bytes, too few for %d×%d×%d", storage.Len(), layout.Count, layout.Rows, layout.Cols))
	}
	return Batch[T]{layout: layout, device: storage, present: true}
}

// Defective returns a batch whose use fails. The defect continues a sentence that starts with its name.
func Defective[T program.Float](defect error) Batch[T] {
	return Batch[T]{present: true, defect: defect}
}

// Present reports whether the operand was given.
func (b Batch[T]) Present() bool { return b.present }

// Layout returns the shape.
func (b Batch[T]) Layout() Layout { return b.layout }

// Host returns the numbers, or nil if they are on a device or are a selection.
func (b Batch[T]) Host() []T { return slices.Clip(b.host) }

// Storage returns the device's block, or nil if the numbers are on the host or are a selection.
func (b Batch[T]) Storage() Storage { return b.device }

// Close releases the device's block, if there is one.
func (b Batch[T]) Close() error {
	if b.device == nil {
		return nil
	}
	return b.device.Close()
}

// isAllocated reports whether the array is the engine's, and not one that the caller wrapped. Only the engine's has
// capacity beyond its length. A field to say so would make equal batches differ under reflect.DeepEqual.
func (b *Batch[T]) isAllocated() bool { return cap(b.host) > len(b.host) }

// WithReasons returns b with the statuses of the result that it belongs to, unless it has its own.
func (b Batch[T]) WithReasons(statuses []program.Status) Batch[T] {
	if b.reasons == nil && len(statuses) == b.layout.Count {
		b.reasons = statuses
	}
	return b
}

// Reasons returns the statuses of the call that wrote b, or nil if no member failed.
func (b Batch[T]) Reasons() []program.Status { return b.reasons }

// reason returns why a member failed in the call that wrote b, or Solved.
func (b *Batch[T]) reason(member int) program.Status {
	if b.layout.Shared {
		member = 0
	}
	return b.reasons[member]
}

func (b *Batch[T]) memory() Memory { return Memory{Host: memory.Bytes(b.host), Device: b.device} }

func (b *Batch[T]) overlaps(c *Batch[T]) bool {
	if s := c.selection; s != nil {
		return b.overlaps(&Batch[T]{host: s.host, device: s.device})
	}
	if b.device != nil || len(b.host) == 0 || len(c.host) == 0 {
		return b.device != nil && b.device == c.device
	}
	address := func(x *T) uintptr { return uintptr(unsafe.Pointer(x)) }
	return address(&b.host[0]) <= address(&c.host[len(c.host)-1]) && address(&c.host[0]) <= address(&b.host[len(b.host)-1])
}

// reshaped returns b's memory with another layout, if it is large enough and on the
// given device, which is nil for the host.
func (b *Batch[T]) reshaped(layout Layout, device Device) (Batch[T], bool) {
	switch n := layout.entries(); {
	case device != nil && b.device != nil && b.device.Device() == device:
		next := OnDevice[T](b.device, layout)
		return next, next.defect == nil
	case device != nil || b.device != nil || n < 0 || n > len(b.host):
		return Batch[T]{}, false
	case b.isAllocated():
		return Batch[T]{layout: layout, host: b.host[:n], present: true, spare: b.spare}, true
	default:
		return OnHost(b.host[:n], layout), true
	}
}

// NewBatch returns a batch of zeros on the host, in memory like a result's.
func NewBatch[T program.Float](ctx context.Context, layout Layout) (Batch[T], error) {
	return allocate[T](ctx, layout, nil)
}

// allocate returns a new batch on the device, or on the host if that is nil.
func allocate[T program.Float](ctx context.Context, layout Layout, device Device) (Batch[T], error) {
	n, size := layout.entries(), program.ElementOf[T]().Bytes()
	tooLarge := func() error {
		return fmt.Errorf("a result of %d×%d×%d numbers is %w", layout.Count, layout.Rows, layout.Cols, ErrTooLarge)
	}
	if n < 0 {
		return Batch[T]{}, tooLarge()
	}
	if device == nil {
		host, err := memory.Allocate[T](ctx.Done(), n+1)
		if err != nil {
			return Batch[T]{}, cmp.Or(ctx.Err(), tooLarge())
		}
		return Batch[T]{layout: layout, host: host[:n], present: true}, nil
	}
	storage, err := device.Allocate(n * size)
	if err != nil {
		return Batch[T]{}, err
	}
	return OnDevice[T](storage, layout), nil
}
