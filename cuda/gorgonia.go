//go:build gorgonia

package cuda

import (
	"context"
	"errors"
	"fmt"

	"gorgonia.org/cu"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Matrices wraps count row-major matrices of rows×cols that are already on the engine's card, without
// copying them. It exists only under the gorgonia build tag.
//
// The memory must belong to the card's primary context, and stays the caller's to free. The engine waits for the
// default stream; synchronise any other that writes the memory. As a destination, the batch is written in place,
// and must not overlap an operand.
func Matrices[T engine.Float](eng *engine.Engine[T], data cu.DevicePtr, count, rows, cols int) engine.Batch[T] {
	return wrap(eng, data, run.Layout{Count: count, Rows: rows, Cols: cols})
}

// SharedMatrix is [Matrices] for one matrix that all members share.
func SharedMatrix[T engine.Float](eng *engine.Engine[T], data cu.DevicePtr, rows, cols int) engine.Batch[T] {
	return wrap(eng, data, run.Layout{Count: 1, Rows: rows, Cols: cols, Shared: true})
}

func wrap[T engine.Float](eng *engine.Engine[T], data cu.DevicePtr, layout run.Layout) engine.Batch[T] {
	b, isCUDA := (*run.Runner[T])(eng).Backend().(*backend)
	if !isCUDA {
		return engine.Batch[T](run.Defective[T](errors.New("is on a GPU, but the engine is not")))
	}
	size := program.ElementOf[T]().Bytes()
	s := &storage{backend: b, address: driver.Ptr(data), foreign: true}
	err := b.exclusive(context.Background(), func() error {
		length, base, err := data.AddressRange()
		s.bytes = min(int(length)-int(data-base), layout.Count*layout.Rows*layout.Cols*size)
		return err
	})
	if err != nil || int(data)%size != 0 {
		return engine.Batch[T](run.Defective[T](fmt.Errorf("at %v is not aligned memory of the engine's card", data)))
	}
	return engine.Batch[T](run.OnDevice[T](s, layout))
}

// Pointer returns where a batch lies on the card, or false if it is on the host or closed.
// The pointer is good until the batch or its engine is closed.
func Pointer[T engine.Float](b engine.Batch[T]) (cu.DevicePtr, bool) {
	s, resident := run.Batch[T](b).Storage().(*storage)
	if !resident || s.closed.Load() {
		return 0, false
	}
	return cu.DevicePtr(s.address), true
}
