package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/internal/arrayfile"
	"github.com/schur/schur/internal/table"
)

// arguments are the arrays that a command line names. Their files stay open until Close.
type arguments struct {
	op       *operation
	settings *settings
	arrays   map[string]*arrayfile.Array
	files    []io.Closer
}

var assignment = regexp.MustCompile(`(?s)^([\w-]+)=(.*)$`)

// open reads the shapes of the arrays. A name=VALUE takes the place of that array in FILE.
func (a *arguments) open(ctx context.Context, args []string) error {
	var paths []string
	for _, arg := range args {
		parts := assignment.FindStringSubmatch(arg)
		if parts == nil || exists(arg) {
			paths = append(paths, arg)
		} else if err := a.assign(ctx, parts[1], parts[2]); err != nil {
			return err
		}
	}
	switch len(paths) {
	case 0:
		return nil
	case 1:
		return a.addNamed(ctx, paths[0])
	default:
		return refuse("%s are given with no name; wanted one FILE, and the rest as name=VALUE", strings.Join(paths, " and "))
	}
}

func (a *arguments) Close() {
	for _, file := range a.files {
		_ = file.Close() // only read
	}
}

// addNamed takes the arrays of FILE.
func (a *arguments) addNamed(ctx context.Context, path string) error {
	arrays, err := a.openFile(ctx, path, table.Dialect{EmptyRows: table.Skip})
	if err != nil {
		return inputError{err}
	}
	for _, array := range arrays {
		if array.Name == "" {
			return refuse("%s holds one array with no name; say which operand it is, as in %s=%s", path, a.op.operands[0].name, path)
		}
		if _, known := a.op.operand(array.Name); !known {
			return refuse("%s holds %q, an unknown operand; wanted %s (name=%s takes one array from it)",
				path, array.Name, a.op.signature(), path)
		}
		a.arrays[array.Name] = cmp.Or(a.arrays[array.Name], array)
	}
	return nil
}

func (a *arguments) assign(ctx context.Context, name, value string) (err error) {
	o, known := a.op.operand(name)
	if !known {
		return refuse("%q is an unknown operand; wanted %s", name, a.op.signature())
	}
	if a.arrays[name] != nil {
		return refuse("%s is given twice", name)
	}
	const wanted = "wanted a file, a number or a JSON list such as [1,2]"
	switch _, notNumber := strconv.ParseFloat(value, 64); {
	case value == "":
		return refuse("%s has no value; %s", name, wanted)
	case notNumber == nil, value[0] == '[' && !exists(value):
		a.arrays[name], err = arrayfile.Parse(name, value)
	default:
		a.arrays[name], err = a.fromFile(ctx, o, value)
	}
	if errors.Is(err, os.ErrNotExist) {
		return refuse("%s: %w; %s", name, err, wanted)
	}
	if err != nil {
		return refuse("%s: %w", name, err)
	}
	return nil
}

// fromFile takes the file's only array, or the one that has the operand's name.
func (a *arguments) fromFile(ctx context.Context, o operand, path string) (*arrayfile.Array, error) {
	dialect := a.settings.dialect
	dialect.OneColumn = o.axes.rank() < 2
	if !o.is(gaps) {
		dialect.EmptyRows = cmp.Or(dialect.EmptyRows, table.Skip)
	}
	arrays, err := a.openFile(ctx, path, dialect)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(arrays, func(array *arrayfile.Array) bool { return array.Name == o.name || len(arrays) == 1 })
	if i < 0 {
		return nil, refuse("%s holds no array of that name", path)
	}
	if arrayfile.IsTable(path) {
		arrays[i].Shape = squeeze(arrays[i].Shape, o.axes.rank())
	}
	return arrays[i], nil
}

// squeeze lets a table's single row or column be a vector, and its single cell a number.
func squeeze(shape arrayfile.Shape, rank int) arrayfile.Shape {
	for len(shape) > rank && slices.Contains(shape, 1) {
		axis := slices.Index(shape, 1)
		shape = slices.Delete(shape, axis, axis+1)
	}
	return shape
}

func (a *arguments) openFile(ctx context.Context, path string, dialect table.Dialect) ([]*arrayfile.Array, error) {
	if sameFile(path, a.settings.output) {
		return nil, refuse("%s is also the output, which would replace it; give -o another name", path)
	}
	file, err := unlessInterrupted(ctx, func() (*arrayfile.File, error) { return arrayfile.Open(path, dialect) })
	if err != nil {
		return nil, err
	}
	a.files = append(a.files, file)
	return file.Arrays, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
