package arrayfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/table"
)

// maxArrays bounds the arrays in one file.
const maxArrays = 1000

// File is an open file of arrays, which can be read until it is closed.
type File struct {
	// Arrays are in the file's order. The one array of a .npy, a table or a JSON list has no name.
	Arrays []*Array
	io.Closer
}

// Open opens a file by its extension: .npz, .npy, .json, or a table in .csv, .tsv, .txt or .dat.
// A table gives an array with two axes.
func Open(path string, dialect table.Dialect) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, draft.Named(path, err)
	}
	arrays, err := list(file, dialect)
	if err != nil {
		return nil, errors.Join(draft.Named(path, err), file.Close())
	}
	return &File{arrays, file}, nil
}

// IsTable reports whether Open reads path as a table.
func IsTable(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt", ".dat"}, extension(path))
}

func list(file *os.File, dialect table.Dialect) ([]*Array, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	switch kind := extension(file.Name()); {
	case info.IsDir():
		return nil, errors.New("is a folder; wanted a file")
	case kind == ".npz":
		return openNPZ(file, info.Size())
	case kind == ".npy":
		array, err := openNPY("", info.Size(), func() (io.Reader, error) {
			return io.NewSectionReader(file, 0, info.Size()), nil
		})
		return []*Array{array}, err
	case kind == ".json":
		text, err := table.ReadText(file)
		if err != nil {
			return nil, err
		}
		return parseJSON(text)
	case IsTable(file.Name()):
		return readTable(file, dialect)
	default:
		return nil, errors.New("is of an unknown kind; wanted a name that ends in .npz, .npy, .json or .csv")
	}
}

func readTable(r io.Reader, dialect table.Dialect) ([]*Array, error) {
	t, err := table.Read(r, dialect)
	if err != nil {
		return nil, err
	}
	values, err := t.Matrix()
	if err != nil {
		return nil, err
	}
	return []*Array{New("", Shape{len(t.Rows), len(values) / len(t.Rows)}, values)}, nil
}

// add appends an array whose name must be new.
func add(arrays []*Array, array *Array) ([]*Array, error) {
	if slices.ContainsFunc(arrays, func(other *Array) bool { return other.Name == array.Name }) {
		return nil, fmt.Errorf("holds two arrays named %q", array.Name)
	}
	if len(arrays) == maxArrays {
		return nil, fmt.Errorf("holds too many arrays; the limit is %d", maxArrays)
	}
	return append(arrays, array), nil
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
