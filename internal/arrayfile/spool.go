package arrayfile

import (
	"bufio"
	"io"
	"math"
	"os"

	"github.com/schur/schur/internal/draft"
)

// Spool gathers an array that is too large for memory in a scratch file, a part at a time.
type Spool struct {
	dir   string
	file  *os.File
	array Array
}

// NewSpool starts an empty spool in dir. The caller must Close it.
func NewSpool(dir string) (*Spool, error) {
	file, err := os.CreateTemp(dir, ".schur-")
	if err != nil {
		return nil, draft.Named(dir, err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a kill leaves it behind
	s := &Spool{dir: dir, file: file}
	s.array.payload = func() (io.Reader, error) {
		return bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 1<<20), nil
	}
	return s, nil
}

// Append adds a part along the first axis. Parts agree in everything but that axis's length.
func (s *Spool) Append(part *Array) error {
	if s.array.Shape == nil {
		s.array.Name, s.array.element = part.Name, part.element
		s.array.Shape = append(Shape{0}, part.Shape[1:]...)
	}
	s.array.Shape[0] += part.Shape[0]
	payload, err := part.payload()
	if err == nil {
		_, err = io.Copy(s.file, payload)
	}
	if err != nil {
		return draft.Named(s.dir, err)
	}
	return nil
}

// Array returns all the parts as one array, which can be read until the spool is closed.
func (s *Spool) Array() *Array { return &s.array }

// Close removes the scratch file.
func (s *Spool) Close() { draft.Discard(s.file) }
