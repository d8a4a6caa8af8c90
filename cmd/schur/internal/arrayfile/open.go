// Package arrayfile reads and writes named arrays as .npy, .npz, .json and .csv files.
package arrayfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/source"
	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/npy"
)

// maxArrays bounds the arrays in one file.
const maxArrays = 1000

// File is an open file of arrays, which can be read until it is closed.
type File struct {
	// Arrays are in the file's order. The one array of a .npy, a table or a JSON list has no name.
	Arrays []*npy.Array
	// Others are the entries that are not arrays of real numbers. They are a fault only if they are wanted.
	Others []Other
	// IsTable says that the one array is a table's, and has two axes whatever it holds.
	IsTable bool
	// Notes say what was assumed where a table can be read in two ways.
	Notes []string

	input   *source.File
	scratch *os.File // a copy of a pipe's .npy or .npz, which are not read in order
}

// Other is an entry of a file, and the reason why it cannot be read as an array.
type Other struct {
	Name string
	Err  error
}

// Open opens a file by its extension: .npz, .npy, .json, or a table in .csv, .tsv, .txt or .dat.
// Standard input, a pipe or a file with no extension is known by how it starts.
func Open(path string, dialect table.Dialect) (*File, error) {
	input, err := source.Open(path)
	if err != nil {
		return nil, draft.Named(path, err)
	}
	f := &File{input: input}
	if err = f.list(extension(path), dialect); err == nil && f.Arrays == nil && f.Others != nil {
		err = f.Others[0].Err
	}
	if err != nil {
		return nil, errors.Join(draft.Named(source.Name(path), err), f.Close())
	}
	return f, nil
}

// Close closes the file, and removes any copy of it.
func (f *File) Close() error {
	if f.scratch != nil {
		draft.Discard(f.scratch)
	}
	return f.input.Close()
}

var tableExtensions = []string{".csv", ".tsv", ".txt", ".dat"}

func (f *File) list(extension string, dialect table.Dialect) error {
	info, err := f.input.Stat()
	if err != nil {
		return err
	}
	content, err := randomAccess(f.input.File, info)
	if err != nil {
		return err
	}
	stream := bufio.NewReader(f.input)
	if content != nil {
		stream.Reset(content)
	}
	switch {
	case info.IsDir():
		return errors.New("is a folder; wanted a file")
	case extension == ".npy", extension == ".npz":
		return f.listBinary(extension, content, stream)
	case extension == ".json":
		return f.listText(stream, dialect, func(string) bool { return true })
	case slices.Contains(tableExtensions, extension):
		return f.listText(stream, dialect, func(string) bool { return false })
	case extension != "" && content != nil:
		return errors.New("is of an unknown kind; wanted a name that ends in .npz, .npy, .json or .csv")
	}
	switch start, err := stream.Peek(len(npy.Magic)); {
	case len(start) == 0 && errors.Is(err, io.EOF):
		return errors.New("is empty")
	case string(start) == npy.Magic:
		return f.listBinary(".npy", content, stream)
	case npy.IsArchive(start):
		return f.listBinary(".npz", content, stream)
	}
	return f.listText(stream, dialect, jsonStart.MatchString)
}

// jsonStart does not match a header such as [mm].
var jsonStart = regexp.MustCompile(`^\s*(?:\{|\[\s*(?:[^\pL\s]|null|NaN|Infinity|true|false))`)

// randomAccess returns what is left to read of a plain file, and nil for a pipe.
func randomAccess(file *os.File, info os.FileInfo) (*io.SectionReader, error) {
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, start, info.Size()-start), err
}

// listBinary lists the arrays of content or, if there is none, of a copy of the stream.
func (f *File) listBinary(extension string, content *io.SectionReader, stream *bufio.Reader) (err error) {
	if content == nil {
		copyStream := npy.Copy
		if extension == ".npz" {
			copyStream = npy.CopyArchive
		}
		if content, err = f.spill(stream, copyStream); err != nil {
			return err
		}
	}
	if extension == ".npz" {
		return f.listNPZ(content, content.Size())
	}
	array, err := npy.Open("", content.Size(), func() (io.Reader, error) {
		return io.NewSectionReader(content, 0, content.Size()), nil
	})
	f.Arrays = []*npy.Array{array}
	return err
}

func (f *File) listNPZ(content io.ReaderAt, size int64) error {
	entries, err := npy.ReadArchive(content, size)
	if err != nil {
		return err
	}
	for entry := range entries {
		if err := f.add(entry.Name, entry.Array, entry.Err); err != nil {
			return err
		}
	}
	return nil
}

// spill copies a stream to a scratch file, so that a batch larger than memory can come down a pipe.
func (f *File) spill(stream *bufio.Reader, copyStream func(io.Writer, *bufio.Reader) error) (_ *io.SectionReader, err error) {
	var name string
	if f.scratch, name, err = newScratch(os.TempDir()); err != nil {
		return nil, err
	}
	if err := copyStream(f.scratch, stream); err != nil {
		if system, ok := errors.AsType[*os.PathError](err); ok && system.Path == f.scratch.Name() {
			return nil, draft.Named(name, err)
		}
		return nil, err
	}
	size, err := f.scratch.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(f.scratch, 0, size), err
}

func (f *File) listText(r io.Reader, dialect table.Dialect, isJSON func(text string) bool) error {
	text, err := table.ReadText(r)
	if err != nil {
		return err
	}
	if isJSON(text) {
		return f.listJSON(text)
	}
	t, err := table.Parse(text, dialect)
	if err != nil {
		return err
	}
	values, err := t.Matrix()
	if err != nil {
		return err
	}
	f.Arrays, f.IsTable, f.Notes = []*npy.Array{npy.New("", npy.Shape{len(t.Rows), len(values) / len(t.Rows)}, values)}, true, t.Notes
	return nil
}

// add records an entry whose name must be new: an array, or else the reason why it is none.
func (f *File) add(name string, array *npy.Array, reason error) error {
	switch {
	case slices.ContainsFunc(f.Arrays, func(a *npy.Array) bool { return a.Name == name }),
		slices.ContainsFunc(f.Others, func(o Other) bool { return o.Name == name }):
		return fmt.Errorf("holds two arrays named %q", name)
	case len(f.Arrays)+len(f.Others) == maxArrays:
		return fmt.Errorf("holds too many arrays; the limit is %d", maxArrays)
	case reason != nil:
		f.Others = append(f.Others, Other{name, reason})
	default:
		f.Arrays = append(f.Arrays, array)
	}
	return nil
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
