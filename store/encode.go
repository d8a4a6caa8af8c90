package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/stored"
)

// An encoder lists a value's arrays. Those of batches on the host share their memory.
type encoder struct{ arrays []*npy.Array }

func encode(ctx context.Context, value any) ([]*npy.Array, error) {
	if ctx == nil {
		return nil, errNoContext
	}
	given := reflect.Indirect(reflect.ValueOf(value))
	if !given.IsValid() {
		return nil, run.BadOperand("the value is nil")
	}
	addressable, e := reflect.New(given.Type()).Elem(), new(encoder)
	addressable.Set(given)
	if err := e.value(place{axes: matrixAxes}, addressable); err != nil {
		return nil, err
	}
	arrays := append([]*npy.Array{
		npy.New(versionName, npy.Shape{}, []int64{version}), npy.New(countName, npy.Shape{}, []int64{int64(len(e.arrays))}),
	}, e.arrays...)
	taken := map[string]bool{}
	for _, a := range arrays {
		if taken[a.Name] {
			return nil, run.BadOperand("two fields would both be stored as %s", a.Name)
		}
		taken[a.Name] = true
	}
	return arrays, nil
}

func (e *encoder) value(at place, v reflect.Value) error {
	pointer := v.Addr().Interface()
	switch b := pointer.(type) {
	case *engine.Batch[float64]:
		return encodeBatch(e, at, run.Batch[float64](*b))
	case *engine.Batch[float32]:
		return encodeBatch(e, at, run.Batch[float32](*b))
	}
	if form, has := stored.FormOf(v.Type()); has {
		return e.plain(at, form.Of(pointer))
	}
	switch numbers := numberKindOf(v.Type()); {
	case v.Kind() == reflect.Slice && v.IsNil():
	case numbers != nil:
		e.arrays = append(e.arrays, numbers.encode(at.name(), v))
	case v.Kind() == reflect.String:
		return e.plain(at, new([]byte(v.String())))
	case v.Kind() == reflect.Struct:
		return at.eachField(v, e.value)
	case v.Kind() == reflect.Slice:
		return e.slice(at, v)
	default:
		return at.unsupported(v.Type())
	}
	return nil
}

// plain is value for what a pointer points to.
func (e *encoder) plain(at place, pointer any) error {
	return e.value(at, reflect.ValueOf(pointer).Elem())
}

func (e *encoder) slice(at place, v reflect.Value) error {
	err := e.plain(at.child(lengthName), new(v.Len()))
	for i := 0; i < v.Len() && err == nil; i++ {
		err = e.value(at.child(strconv.Itoa(i)), v.Index(i))
	}
	return err
}

func encodeBatch[T engine.Float](e *encoder, at place, b run.Batch[T]) error {
	if !b.Present() {
		return nil
	}
	b, err := b.Downloaded()
	if err != nil {
		return fmt.Errorf("%s: %w", at.name(), err)
	}
	layout := b.Layout()
	lengths := npy.Shape{layout.Count, layout.Rows, layout.Cols}
	for len(lengths) > 1+at.axes && lengths[len(lengths)-1] == 1 {
		lengths = lengths[:len(lengths)-1]
	}
	if layout.Shared {
		lengths, err = lengths[1:], e.plain(at.child(sharedName), new(true))
	}
	e.arrays = append(e.arrays, npy.New(at.name(), lengths, b.Host()))
	return cmp.Or(err, e.plain(at.child(statusName), new(b.Reasons())))
}
