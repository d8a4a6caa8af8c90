// Package npy reads and writes NumPy's .npy arrays, and the .npz archives that hold several.
//
// Opening one reads only its shape, and checks that against the file's size. Values are read
// afterwards, whole or a part at a time, straight into the slice that will be computed on.
package npy

import (
	"bytes"
	"io"
	"unsafe"

	"github.com/schur/schur/internal/shape"
)

// MaxAxes bounds the axes of an array, and so the nesting of JSON.
const MaxAxes = 32

// Float is a type to compute in.
type Float interface{ float32 | float64 }

// Number is a type that values can be written from, and read as.
type Number interface {
	Float | int32 | int64 | uint64 | uint8
}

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

// WithPayload returns an array with a's name and element type, whose stored bytes come from elsewhere.
func (a *Array) WithPayload(lengths Shape, payload func() (io.Reader, error)) *Array {
	return &Array{Name: a.Name, Shape: lengths, element: a.element, payload: payload}
}

// WriteTo writes the values as they are stored, without a header.
func (a *Array) WriteTo(w io.Writer) (int64, error) {
	payload, err := a.payload()
	if err != nil {
		return 0, err
	}
	return io.Copy(w, payload)
}

// Type returns NumPy's name for the type in which the values are stored, such as "float64".
func (a *Array) Type() string { return a.element.name() }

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
