package store

import (
	"reflect"

	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
)

// A numberKind keeps a number as an array without axes, and a slice of them as an array with one.
type numberKind interface {
	encode(name string, v reflect.Value) *npy.Array
	decode(d *decoder, a *npy.Array, v reflect.Value) error
}

// numberKindOf returns nil unless t is a number or a slice of them.
func numberKindOf(t reflect.Type) numberKind {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return storedAs[int64]{reflect.Value.Int, reflect.Value.SetInt}
	case reflect.Uint, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return storedAs[uint64]{reflect.Value.Uint, reflect.Value.SetUint}
	case reflect.Float32, reflect.Float64:
		return storedAs[float64]{reflect.Value.Float, reflect.Value.SetFloat}
	case reflect.Uint8:
		return storedAs[uint8]{func(v reflect.Value) uint8 { return uint8(v.Uint()) }, func(v reflect.Value, x uint8) { v.SetUint(uint64(x)) }}
	case reflect.Bool:
		return storedAs[uint8]{zeroOrOne, func(v reflect.Value, x uint8) { v.SetBool(x != 0) }}
	}
	return nil
}

func zeroOrOne(v reflect.Value) uint8 {
	if v.Bool() {
		return 1
	}
	return 0
}

// storedAs is the numberKind whose arrays hold N.
type storedAs[N npy.Number] struct {
	get func(reflect.Value) N
	set func(reflect.Value, N)
}

func (s storedAs[N]) encode(name string, v reflect.Value) *npy.Array {
	if v.Kind() != reflect.Slice {
		return npy.New(name, npy.Shape{}, []N{s.get(v)})
	}
	numbers := make([]N, v.Len())
	for i := range numbers {
		numbers[i] = s.get(v.Index(i))
	}
	return npy.New(name, npy.Shape{len(numbers)}, numbers)
}

func (s storedAs[N]) decode(d *decoder, a *npy.Array, v reflect.Value) error {
	axes, element := 0, func(int) reflect.Value { return v }
	if v.Kind() == reflect.Slice {
		axes, element = 1, v.Index
	}
	if len(a.Shape) != axes {
		return run.BadOperand("%s has shape %v, which does not fit a %v", a.Name, a.Shape, v.Type())
	}
	if axes == 1 {
		if err := makeSlice(a.Name, v, a.Shape[0]); err != nil {
			return err
		}
	}
	numbers := make([]N, a.Shape.Size())
	if err := read(d, a, numbers); err != nil {
		return err
	}
	for i, x := range numbers {
		if s.set(element(i), x); s.get(element(i)) != x && x == x {
			return run.BadOperand("%s holds %v, which does not fit a %v", a.Name, x, element(i).Type())
		}
	}
	return nil
}
