package arrayfile

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/npy"
)

// Spool gathers an array that is too large for memory in a scratch file, a part at a time.
type Spool struct {
	name  string // for errors
	file  *os.File
	array npy.Array
}

// NewSpool starts an empty spool in dir. The caller must Close it.
func NewSpool(dir string) (*Spool, error) {
	file, name, err := newScratch(dir)
	if err != nil {
		return nil, err
	}
	return &Spool{name: name, file: file}, nil
}

// newScratch returns an empty file in dir, for draft.Discard to remove, and what errors call it.
func newScratch(dir string) (file *os.File, name string, err error) {
	name = fmt.Sprintf("a scratch file in the folder %q", dir)
	if file, err = os.CreateTemp(dir, ".schur-"); err != nil {
		return nil, "", draft.Named(name, err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a kill leaves it behind
	return file, name, nil
}

// Append adds a part along the first axis. Parts agree in everything but that axis's length.
func (s *Spool) Append(part *npy.Array) error {
	if s.array.Shape == nil {
		s.array = *part.WithPayload(append(npy.Shape{0}, part.Shape[1:]...), func() (io.Reader, error) {
			return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 1<<20), nil
		})
	}
	s.array.Shape[0] += part.Shape[0]
	_, err := part.WriteTo(s.file)
	return draft.Named(s.name, err)
}

// Array returns all the parts as one array, which can be read until the spool is closed.
func (s *Spool) Array() *npy.Array { return &s.array }

// Close removes the scratch file.
func (s *Spool) Close() { draft.Discard(s.file) }
