package npy

import (
	"context"
	"errors"
	"io"
	"slices"
)

// BlockValues is how many values move at once: few enough that a checksum or a conversion finds
// them in cache, and that cancellation is prompt.
const BlockValues = 1 << 15

// Reader yields an array's values in row-major order.
type Reader struct {
	array   *Array
	payload io.Reader // nil until the first read
	left    int
	raw     []byte
}

// Reader returns a reader at the first value.
func (a *Array) Reader() *Reader { return &Reader{array: a, left: a.Shape.Size()} }

// Left returns how many values have not been read.
func (r *Reader) Left() int { return r.left }

// Read fills dst with the next values. An array that does not stream must be read in one call.
// A checksum, where the file has one, is verified along with the last value.
func Read[T Number](ctx context.Context, r *Reader, dst []T) (err error) {
	if len(dst) > r.left {
		return io.ErrUnexpectedEOF
	}
	if r.payload == nil {
		if r.payload, err = r.array.payload(); err != nil {
			return err
		}
	}
	if r.array.Shape.Size() == 0 { // whose header has a checksum too
		return readBlock(ctx, r, dst)
	}
	if r.array.fortran {
		return readFortran(ctx, r, dst)
	}
	for block := range slices.Chunk(dst, BlockValues) {
		if err := readBlock(ctx, r, block); err != nil {
			return err
		}
	}
	return nil
}

// readBlock fills dst with the next values in the order in which they are stored.
func readBlock[T Number](ctx context.Context, r *Reader, dst []T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stored, raw := r.array.element, bytesOf(dst)
	direct := stored == elementOf[T]()
	if !direct {
		r.raw = slices.Grow(r.raw[:0], len(dst)*stored.size)
		raw = r.raw[:len(dst)*stored.size]
	}
	if _, err := io.ReadFull(r.payload, raw); err != nil {
		return damaged(err)
	}
	if !direct {
		convert(dst, raw, stored)
	}
	if r.left -= len(dst); r.left == 0 {
		if _, err := io.Copy(io.Discard, r.payload); err != nil { // a zip reports its checksum at the end
			return damaged(err)
		}
	}
	return nil
}

// readFortran scatters values stored with the first axis fastest to their row-major places.
func readFortran[T Number](ctx context.Context, r *Reader, dst []T) error {
	shape := r.array.Shape
	if len(dst) != shape.Size() {
		return errors.New("is in Fortran order, which cannot be read in parts")
	}
	index, stride := make([]int, len(shape)), make([]int, len(shape))
	for axis := range shape {
		stride[axis] = shape[axis+1:].Size()
	}
	buffer := make([]T, min(BlockValues, len(dst)))
	for at := 0; r.left > 0; {
		block := buffer[:min(len(buffer), r.left)]
		if err := readBlock(ctx, r, block); err != nil {
			return err
		}
		for _, value := range block {
			dst[at] = value
			for axis, length := range shape {
				at += stride[axis]
				if index[axis]++; index[axis] < length {
					break
				}
				index[axis], at = 0, at-length*stride[axis]
			}
		}
	}
	return nil
}
