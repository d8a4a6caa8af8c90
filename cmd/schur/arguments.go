package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/cmd/schur/internal/source"
	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
)

// arguments are the arrays that a command line names. Their files stay open until Close.
type arguments struct {
	op       *catalog.Operation
	settings *settings
	arrays   map[string]*npy.Array
	files    []io.Closer
	paths    []string // of the files
	notes    []string // what was assumed of them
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
	file, err := a.openFile(ctx, path, table.Dialect{EmptyRows: table.Skip})
	if err != nil {
		return inputError{err}
	}
	for _, array := range file.Arrays {
		if err := a.checkName(path, array.Name); err != nil {
			return err
		}
		a.arrays[array.Name] = cmp.Or(a.arrays[array.Name], array)
	}
	for _, other := range file.Others {
		if err := a.checkName(path, other.Name); err != nil {
			return err
		}
		if a.arrays[other.Name] == nil {
			return refuse("%s: %w", source.Name(path), other.Err)
		}
	}
	return nil
}

// checkName requires an entry of FILE to be an operand. One that is not may be a misspelt one, or a setting.
func (a *arguments) checkName(path, name string) error {
	if name == "" {
		return refuse("%s holds one array with no name; say which operand it is, as in %s=%s", source.Name(path), a.op.Operands[0].Name, path)
	}
	if _, known := a.op.Operand(name); !known {
		return refuse("%s holds %q, an unknown operand; wanted %s (name=%s takes one array from it)", source.Name(path), name, a.op.Signature(), path)
	}
	return nil
}

func (a *arguments) assign(ctx context.Context, name, value string) (err error) {
	o, known := a.op.Operand(name)
	if !known {
		return refuse("%q is an unknown operand; wanted %s", name, a.op.Signature())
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
func (a *arguments) fromFile(ctx context.Context, o catalog.Operand, path string) (*npy.Array, error) {
	dialect := a.settings.dialect
	dialect.OneColumn = o.Axes.Rank() < 2
	if !o.Is(catalog.Gaps) {
		dialect.EmptyRows = cmp.Or(dialect.EmptyRows, table.Skip)
	}
	file, err := a.openFile(ctx, path, dialect)
	if err != nil {
		return nil, err
	}
	name := source.Name(path)
	if i := slices.IndexFunc(file.Others, func(other arrayfile.Other) bool { return other.Name == o.Name }); i >= 0 {
		return nil, refuse("%s: %w", name, file.Others[i].Err)
	}
	i := slices.IndexFunc(file.Arrays, func(array *npy.Array) bool { return array.Name == o.Name || len(file.Arrays) == 1 })
	if i < 0 {
		return nil, refuse("%s holds no array of that name", name)
	}
	array := file.Arrays[i]
	if array.Name != o.Name && file.Others != nil {
		file.Notes = append(file.Notes, fmt.Sprintf("no array has that name, so %q is taken, as the only one of real numbers", array.Name))
	}
	for _, note := range file.Notes {
		a.notes = append(a.notes, fmt.Sprintf("%s: %s: %s.", o.Name, name, note))
	}
	if file.IsTable {
		array.Shape = squeeze(array.Shape, o.Axes.Rank())
	}
	return array, nil
}

// squeeze lets a table's single row or column be a vector, and its single cell a number.
func squeeze(shape npy.Shape, rank int) npy.Shape {
	for len(shape) > rank && slices.Contains(shape, 1) {
		axis := slices.Index(shape, 1)
		shape = slices.Delete(shape, axis, axis+1)
	}
	return shape
}

func (a *arguments) openFile(ctx context.Context, path string, dialect table.Dialect) (*arrayfile.File, error) {
	if source.Same(path, a.settings.output) {
		return nil, refuse("%s is also the output, which would replace it; give -o another name", source.Name(path))
	}
	if err := source.CheckUnread(path, a.paths...); err != nil {
		return nil, refuse("%w; to take several operands from it, give it as FILE, with no name", err)
	}
	file, err := unlessInterrupted(ctx, func() (*arrayfile.File, error) { return arrayfile.Open(path, dialect) })
	if err != nil {
		return nil, err
	}
	a.files, a.paths = append(a.files, file), append(a.paths, path)
	return file, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
