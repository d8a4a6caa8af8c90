package bridge

import (
	"fmt"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

func backendOf[T engine.Float](e *engine.Engine[T]) engine.Backend {
	return (*run.Runner[T])(e).Backend()
}

// borrow returns the caller's memory on a card as storage of the backend.
func borrow(backend engine.Backend, name string, b Buffer) (run.Storage, error) {
	device, isCard := backend.(run.Addressable)
	if !isCard {
		return nil, refuse("%s is on a card, but the backend is %s", name, backend.Name())
	}
	storage, err := device.Borrow(uintptr(b.Data), int(b.Bytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return storage, nil
}

func borrowed[T engine.Float](backend engine.Backend, name string, b Buffer, layout run.Layout) (engine.Batch[T], error) {
	storage, err := borrow(backend, name, b)
	if err != nil {
		return engine.Batch[T]{}, err
	}
	return engine.Batch[T](run.OnDevice[T](storage, layout)), nil
}

func upload(backend engine.Backend, name string, to Buffer, from []byte) error {
	storage, err := borrow(backend, name, to)
	if err != nil {
		return err
	}
	return storage.Upload(from)
}

func openCard(index int) (run.Addressable, error) {
	e, err := engineAt[float64](place{Backend: fmt.Sprint("cuda:", index)})
	if err != nil {
		return nil, err
	}
	return backendOf(e).(run.Addressable), nil
}

// Allocate returns memory on a card, which lasts as long as its handle.
func Allocate(card int, bytes uintptr) (h Handle, address uintptr, err error) {
	if bytes > math.MaxInt/2 {
		return 0, 0, fmt.Errorf("%d bytes are %w", bytes, engine.ErrTooLarge)
	}
	device, err := openCard(card)
	if err != nil {
		return 0, 0, err
	}
	storage, err := device.Allocate(int(bytes))
	if err != nil {
		return 0, 0, err
	}
	return hold(storage), device.Address(storage), nil
}

// Download copies from a card to the host.
func Download(card int, to, from Buffer) error {
	device, err := openCard(card)
	if err != nil {
		return err
	}
	storage, err := borrow(device, "the source", from)
	if err != nil {
		return err
	}
	if err := to.check("the copy", storage.Len(), 1); err != nil {
		return err
	}
	return storage.Download(elements[byte](to))
}
