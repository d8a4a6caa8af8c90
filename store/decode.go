package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/stored"
)

// A decoder hands out the arrays of a file.
type decoder struct {
	ctx    context.Context
	unread map[string]*npy.Array
}

func damaged(cause error) error { return stored.Damaged("the file", cause) }

// openArchive judges the version first, since a later one may hold what this release cannot read.
func openArchive(ctx context.Context, r io.ReaderAt, size int64) (*decoder, error) {
	entries, err := npy.ReadArchive(r, size)
	if err != nil {
		return nil, damaged(fmt.Errorf("it %w", err))
	}
	d, total := &decoder{ctx, map[string]*npy.Array{}}, 0
	var fault error
	for entry := range entries {
		d.unread[entry.Name], fault = entry.Array, cmp.Or(fault, entry.Err)
		total++
	}
	format, count := 0, -1
	if err := d.plain(place{path: versionName}, &format); err != nil {
		return nil, err
	}
	if err := cmp.Or(stored.CheckFormat("the file", format, version), d.plain(place{path: countName}, &count)); err != nil {
		return nil, err
	}
	switch {
	case fault != nil:
		return nil, damaged(fault)
	case format < 1:
		return nil, damaged(errors.New("it has no version in " + versionName + ", so perhaps it was never a saved value"))
	case count >= 0 && (count != len(d.unread) || total != count+2):
		return nil, damaged(fmt.Errorf("%s counts %d other arrays, but there are %d", countName, count, len(d.unread)))
	}
	return d, nil
}

func (d *decoder) decode(into any) error {
	destination := reflect.ValueOf(into)
	if destination.Kind() != reflect.Pointer || destination.IsNil() {
		return run.BadOperand("the destination is %T, but should be a pointer that is not nil", into)
	}
	fresh := reflect.New(destination.Type().Elem()).Elem()
	if err := d.value(place{axes: matrixAxes}, fresh); err != nil {
		return err
	}
	if len(d.unread) > 0 {
		return run.BadOperand("the file holds %q, for which a %v has no place", slices.Min(slices.Collect(maps.Keys(d.unread))), fresh.Type())
	}
	destination.Elem().Set(fresh)
	return nil
}

// take returns nil if the file has no such array.
func (d *decoder) take(at place) *npy.Array {
	defer delete(d.unread, at.name())
	return d.unread[at.name()]
}

// value leaves as it is whatever the file lacks.
func (d *decoder) value(at place, v reflect.Value) error {
	pointer := v.Addr().Interface()
	switch b := pointer.(type) {
	case *engine.Batch[float64]:
		return decodeBatch(d, at, (*run.Batch[float64])(b))
	case *engine.Batch[float32]:
		return decodeBatch(d, at, (*run.Batch[float32])(b))
	}
	if form, has := stored.FormOf(v.Type()); has {
		saved := reflect.New(form.Type).Interface()
		if err := d.plain(at, saved); err != nil {
			return err
		}
		return form.Restore(pointer, saved)
	}
	switch numbers := numberKindOf(v.Type()); {
	case numbers != nil:
		if a := d.take(at); a != nil {
			return numbers.decode(d, a, v)
		}
		return nil
	case v.Kind() == reflect.String:
		var text []byte
		err := d.plain(at, &text)
		v.SetString(string(text))
		return err
	case v.Kind() == reflect.Struct:
		return at.eachField(v, d.value)
	case v.Kind() == reflect.Slice:
		return d.slice(at, v)
	}
	return at.unsupported(v.Type())
}

// plain is value for what a pointer points to.
func (d *decoder) plain(at place, pointer any) error {
	return d.value(at, reflect.ValueOf(pointer).Elem())
}

func (d *decoder) slice(at place, v reflect.Value) error {
	length := -1
	if err := d.plain(at.child(lengthName), &length); err != nil || length < 0 {
		return err
	}
	err := makeSlice(at.name(), v, length)
	for i := 0; i < length && err == nil; i++ {
		err = cmp.Or(d.ctx.Err(), d.value(at.child(strconv.Itoa(i)), v.Index(i)))
	}
	return err
}

// makeSlice allows for the slice, and for the numbers that fill it.
func makeSlice(name string, v reflect.Value, length int) error {
	if bytes := float64(length) * float64(v.Type().Elem().Size()+8); !memory.Fits(int(min(bytes, math.MaxInt/2))) {
		return fmt.Errorf("%s, of length %d, is %w", name, length, engine.ErrTooLarge)
	}
	v.Set(reflect.MakeSlice(v.Type(), length, length))
	return nil
}

func decodeBatch[T engine.Float](d *decoder, at place, into *run.Batch[T]) error {
	a := d.take(at)
	if a == nil {
		return nil
	}
	var shared bool
	var reasons []engine.Status
	if err := cmp.Or(d.plain(at.child(sharedName), &shared), d.plain(at.child(statusName), &reasons)); err != nil {
		return err
	}
	lengths := slices.Clone(a.Shape)
	if shared {
		lengths = slices.Insert(lengths, 0, 1)
	}
	if len(lengths) == 0 || len(lengths) > 1+matrixAxes {
		return run.BadOperand("%s has shape %v, but a batch has an axis for its members unless it is shared, and up to two more", a.Name, a.Shape)
	}
	lengths = append(lengths, 1, 1)
	b, err := run.NewBatch[T](d.ctx, run.Layout{Count: lengths[0], Rows: lengths[1], Cols: lengths[2], Shared: shared})
	if err != nil {
		return err
	}
	*into = b.WithReasons(reasons)
	return read(d, a, b.Host())
}

// read converts nothing: a factor that was made in float32 must not pass for one in float64.
func read[N npy.Number](d *decoder, a *npy.Array, numbers []N) error {
	if err := npy.Read(d.ctx, a.Reader(), numbers); err != nil {
		return cmp.Or(d.ctx.Err(), damaged(fmt.Errorf("array %q %w", a.Name, err)))
	}
	if wanted := reflect.TypeFor[N]().Name(); a.Type() != wanted {
		return run.BadOperand("%s is stored in %s, but is wanted in %s", a.Name, a.Type(), wanted)
	}
	return nil
}
