package run

import (
	"errors"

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
	return r.transfer(b, device, func(to Batch[T]) error {
		if device == nil {
			copy(to.host, b.host)
			return nil
		}
		return to.device.Upload(memory.Bytes(b.host))
	})
}

// Download returns b on the host: b itself if it is there already.
func (r *Runner[T]) Download(b Batch[T]) (Batch[T], error) {
	if b.device == nil && b.defect == nil {
		return b, nil
	}
	return r.transfer(b, nil, func(to Batch[T]) error { return b.device.Download(memory.Bytes(to.host)) })
}

func (r *Runner[T]) transfer(b Batch[T], device Device, fill func(to Batch[T]) error) (Batch[T], error) {
	if b.defect != nil {
		return Batch[T]{}, BadOperand("the batch %v", b.defect)
	}
	if !b.present {
		return b, nil
	}
	leave, err := r.enter()
	if err != nil {
		return Batch[T]{}, err
	}
	defer leave()
	to, err := allocate[T](b.layout, device)
	if err != nil {
		return Batch[T]{}, err
	}
	if err := fill(to); err != nil {
		return Batch[T]{}, errors.Join(err, to.Close())
	}
	return to, nil
}
