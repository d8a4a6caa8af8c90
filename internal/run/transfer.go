package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/internal/memory"
)

// Upload returns a copy of b in the backend's memory.
func (r *Runner[T]) Upload(b Batch[T]) (Batch[T], error) {
	if b.Home() != nil {
		return Batch[T]{}, BadOperand("the batch is on a device already")
	}
	if !r.hasBackend() {
		return Batch[T]{}, ErrClosed
	}
	device, _ := r.backend.(Device)
	return r.transfer(b, device)
}

// Download returns b on the host: b itself if it is there already, and is no selection.
func (r *Runner[T]) Download(b Batch[T]) (Batch[T], error) {
	if b.device == nil && b.selection == nil && b.defect == nil {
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
	clone, err := b.copied(b.Home())
	if err != nil {
		return Defective[T](fmt.Errorf("could not be cloned: %w", err))
	}
	return clone
}

// Downloaded returns b, or a copy of it from its device or from the batch that it selects from.
func (b Batch[T]) Downloaded() (Batch[T], error) {
	switch {
	case b.defect != nil:
		return Batch[T]{}, BadOperand("the batch %v", b.defect)
	case b.device == nil && b.selection == nil:
		return b, nil
	}
	return b.copied(nil)
}

// copied returns a copy on the device, or on the host if that is nil.
func (b Batch[T]) copied(device Device) (Batch[T], error) {
	switch home := b.Home(); {
	case b.selection != nil && home != device:
		return b.copiedThrough(home, device)
	case b.device != nil && device != nil:
		return b.copiedThrough(nil, device)
	}
	to, err := allocate[T](context.Background(), b.layout, device)
	switch {
	case err != nil:
		return Batch[T]{}, err
	case b.selection != nil:
		err = b.gather(to.memory())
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

// copiedThrough makes a copy in one place, on the way to another.
func (b Batch[T]) copiedThrough(first, second Device) (Batch[T], error) {
	halfway, err := b.copied(first)
	if err != nil {
		return Batch[T]{}, err
	}
	to, err := halfway.copied(second)
	return to, cmp.Or(err, halfway.Close())
}
