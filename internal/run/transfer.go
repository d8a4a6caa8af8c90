package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/internal/memory"
)

// Upload returns a copy of b in the backend's memory.
func (r *Runner[T]) Upload(b Batch[T]) (Batch[T], error) {
	if b.device != nil {
		return Batch[T]{}, BadOperand("the batch is on a device already")
	}
	if !r.hasBackend() {
		return Batch[T]{}, ErrClosed
	}
	device, _ := r.backend.(Device)
	return r.transfer(b, device)
}

// Download returns b on the host: b itself if it is there already.
func (r *Runner[T]) Download(b Batch[T]) (Batch[T], error) {
	if b.device == nil && b.defect == nil {
		return b, nil
	}
	return r.transfer(b, nil)
}

func (r *Runner[T]) transfer(b Batch[T], device Device) (Batch[T], error) {
	if b.defect != nil {
		return Batch[T]{}, BadOperand("the batch %v", b.defect)
	}
	if !b.present {
		return b, nil
	}
	if err := r.enter(); err != nil {
		return Batch[T]{}, err
	}
	defer r.leave()
	return b.copied(device)
}

// Clone returns a copy of b in the same place. If that fails, the copy says so when it is used.
func (b Batch[T]) Clone() Batch[T] {
	if !b.present || b.defect != nil {
		return b
	}
	clone, err := b.copied(nil)
	if err == nil && b.device != nil {
		clone, err = clone.copied(b.device.Device())
	}
	if err != nil {
		return Defective[T](fmt.Errorf("could not be cloned: %w", err))
	}
	return clone
}

// onHost returns b, or a copy of it from its device.
func (b Batch[T]) onHost() (Batch[T], error) {
	if b.device == nil {
		return b, nil
	}
	return b.copied(nil)
}

// copied returns a copy on the device, or on the host if that is nil. One of the two must be on the host.
func (b Batch[T]) copied(device Device) (Batch[T], error) {
	to, err := allocate[T](context.Background(), b.layout, device)
	switch {
	case err != nil:
		return Batch[T]{}, err
	case device != nil:
		err = to.device.Upload(memory.Bytes(b.host))
	case b.device != nil:
		err = b.device.Download(memory.Bytes(to.host))
	default:
		copy(to.host, b.host)
	}
	if err != nil {
		return Batch[T]{}, errors.Join(err, to.Close())
	}
	to.reasons = b.reasons
	return to, nil
}
