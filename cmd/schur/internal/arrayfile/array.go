// Package arrayfile reads and writes named arrays as .npy, .npz, .json and .csv files.
//
// Opening a file reads only shapes, and checks them against the file's size. Values are read
// afterwards, whole or a part at a time, straight into the slice that will be computed on.
package arrayfile

import (
	"bytes"
	"io"
	"unsafe"

	"github.com/schur/schur/internal/shape"
)

// maxAxes bounds the axes of an array, and so the nesting of JSON.
const maxAxes = 32

// Float is a type that values can be read as.
type Float interface{ float32 | float64 }

// Number is a type that values can be written from.
type Number interface{ Float | int32 }

// Array is a named array whose values lie in a file or in memory, in any element type.
type Array struct {
	Name  string
	Shape Shape

	element element
	fortran bool
	payload func() (io.Reader, error) // starts again at the first byte
}

// New wraps row-major data without copying it.
func New[T Number](name string, lengths Shape, data []T) *Array {
	return &Array{Name: name, Shape: lengths, element: elementOf[T](), payload: func() (io.Reader, error) {
		return bytes.NewReader(bytesOf(data)), nil
	}}
}

// Streams reports whether the values can be read a part at a time. In Fortran order they cannot.
func (a *Array) Streams() bool { return !a.fortran }

// Epsilon returns the machine epsilon of the type in which the values are stored. Text counts as
// float64. Integers and bool are exact, and give 0.
func (a *Array) Epsilon() float64 { return a.element.epsilon() }

// Shape is the length of each axis.
type Shape = shape.Shape

func bytesOf[T Number](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*elementOf[T]().size)
}
