package cuda

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/internal/run"
)

// storage holds a resident batch.
type storage struct {
	backend *backend
	address driver.Ptr
	bytes   int
	foreign bool // the caller's memory, which is not ours to free
	closed  atomic.Bool
}

var errStorageClosed = run.BadOperand("a batch is used after its Close")

func (b *backend) Allocate(bytes int) (run.Storage, error) {
	s := &storage{backend: b, bytes: bytes}
	err := b.exclusive(context.Background(), func() (err error) {
		s.address, err = b.reserve(bytes)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Borrow goes from one allocation to the next, since a tensor may span several that were mapped side by side.
func (b *backend) Borrow(address uintptr, bytes int) (run.Storage, error) {
	s := &storage{backend: b, address: driver.Ptr(address), bytes: bytes, foreign: true}
	err := b.exclusive(context.Background(), func() (err error) {
		for at := s.address; at < s.address.Add(bytes) && err == nil; {
			at, err = b.card.AllocationEnd(at)
		}
		if err != nil {
			return run.BadOperand("the %d bytes at %#x are not all memory of card %d (%v)", bytes, address, b.index, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (b *backend) Address(s run.Storage) uintptr { return uintptr(s.(*storage).address) }

func (s *storage) Device() run.Device { return s.backend }

// Len is 0 after Close, so that a closed result is not reused.
func (s *storage) Len() int {
	if s.closed.Load() {
		return 0
	}
	return s.bytes
}

// holds returns an error unless the block is open and has that many bytes.
func (s *storage) holds(bytes int) error {
	if s.closed.Load() {
		return errStorageClosed
	}
	if bytes > s.bytes {
		return fmt.Errorf("a block of %d bytes cannot hold %d", s.bytes, bytes)
	}
	return nil
}

func (s *storage) use(bytes int, work func() error) error {
	return s.backend.exclusive(context.Background(), func() error {
		if err := s.holds(bytes); err != nil {
			return err
		}
		return work()
	})
}

func (s *storage) Upload(from []byte) error {
	return s.use(len(from), func() error { return s.backend.upload(s.address, from) })
}

func (s *storage) Download(to []byte) error {
	return s.use(len(to), func() error { return s.backend.download(to, s.address) })
}

// Close waits its turn, so it cannot take memory from a running call.
func (s *storage) Close() error {
	b := s.backend
	b.turn <- struct{}{}
	defer b.leave()
	if !s.closed.Swap(true) && !s.foreign {
		b.resident.Put(s.address)
	}
	return nil
}
