package driver

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"unsafe"
)

// Properties describes a card.
type Properties struct {
	Name        string
	UUID        [16]byte
	Memory      int // bytes
	Arch        int // compute capability: 90 is 9.0
	Processors  int // streaming multiprocessors
	SharedBytes int // the most shared memory that a block may ask for
	device      int
}

// Values of CUdevice_attribute and CUfunction_attribute.
const (
	attributeProcessors   = 16
	attributeMajor        = 75
	attributeMinor        = 76
	attributeSharedOptIn  = 97
	functionDynamicShared = 8
)

// Cards lists the visible cards in the driver's order.
func (d *Driver) Cards() ([]Properties, error) {
	var count int32
	if err := check(d.cu.DeviceGetCount, uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	cards := make([]Properties, count)
	for i := range cards {
		var err error
		if cards[i], err = d.describe(i); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func (d *Driver) describe(ordinal int) (Properties, error) {
	var device int32
	err := check(d.cu.DeviceGet, uintptr(unsafe.Pointer(&device)), uintptr(ordinal))
	attribute := func(which uintptr) int {
		var value int32
		err = errors.Join(err, check(d.cu.DeviceGetAttribute, uintptr(unsafe.Pointer(&value)), which, uintptr(device)))
		return int(value)
	}
	card := Properties{
		Arch:        10*attribute(attributeMajor) + attribute(attributeMinor),
		Processors:  attribute(attributeProcessors),
		SharedBytes: attribute(attributeSharedOptIn),
		device:      int(device),
	}
	var name [256]byte
	err = errors.Join(err,
		check(d.cu.DeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(device)),
		check(d.cu.DeviceGetUUID, uintptr(unsafe.Pointer(&card.UUID)), uintptr(device)),
		check(d.cu.DeviceTotalMem, uintptr(unsafe.Pointer(&card.Memory)), uintptr(device)))
	text, _, _ := bytes.Cut(name[:], []byte{0})
	card.Name = string(text)
	return card, err
}

// Card is a hold on the primary context of a card: the one that cuBLAS and other libraries in the process share.
// Use its methods inside Do.
type Card struct {
	Properties
	Calls
	cu      *symbols
	context Context
}

// Acquire retains the card's primary context until Close.
func (d *Driver) Acquire(p Properties) (*Card, error) {
	context, err := d.calls.Retain(p.device)
	if err != nil {
		return nil, err
	}
	return &Card{p, d.calls, d.cu, context}, nil
}

// Close releases the context.
func (c *Card) Close() error { return c.Release(c.device) }

// Do runs work with the card's context current, and restores the thread's own afterwards.
// A context belongs to an OS thread, so the goroutine is held to one meanwhile.
func (c *Card) Do(work func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.Push(c.context); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Pop()) }()
	return work()
}

// AllocHost allocates page-locked host memory.
func (c *Card) AllocHost(size int) ([]byte, error) {
	var start *byte
	if err := check(c.cu.MemHostAlloc, uintptr(unsafe.Pointer(&start)), uintptr(size), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, size), nil
}

// FreeHost frees what AllocHost gave.
func (c *Card) FreeHost(memory []byte) error {
	return check(c.cu.MemFreeHost, uintptr(unsafe.Pointer(&memory[0])))
}

// AllocationEnd returns the first address after the allocation that holds p.
func (c *Card) AllocationEnd(p Ptr) (Ptr, error) {
	var start Ptr
	var size int
	err := check(c.cu.MemGetAddressRange, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size)), uintptr(p))
	return start.Add(size), err
}

// Clear queues the zeroing of device memory.
func (c *Card) Clear(p Ptr, size int, s Stream) error {
	return check(c.cu.MemsetD8Async, uintptr(p), 0, uintptr(size), uintptr(s))
}

// Copy queues a copy within the device.
func (c *Card) Copy(dst, src Ptr, size int, s Stream) error {
	return check(c.cu.MemcpyDtoDAsync, uintptr(dst), uintptr(src), uintptr(size), uintptr(s))
}

// AllowShared lets f be launched with that much dynamic shared memory, which is needed above 48 KB.
func (c *Card) AllowShared(f Function, size int) error {
	return check(c.cu.FuncSetAttribute, uintptr(f), functionDynamicShared, uintptr(size))
}
