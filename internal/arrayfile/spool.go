package arrayfile

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/schur/schur/internal/draft"
)

// Spool gathers an array that is too large for memory in a scratch file, a part at a time.
type Spool struct {
	name  string // for errors
	file  *os.File
	array Array
}

// NewSpool starts an empty spool in dir. The caller must Close it.
func NewSpool(dir string) (*Spool, error) {
	name := fmt.Sprintf("a scratch file in the folder %q", dir)
	file, err := os.CreateTemp(dir, ".schur-")
	if err != nil {
		return nil, draft.Named(name, err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a kill leaves it behind
	s := &Spool{name: name, file: file}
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
	return draft.Named(s.name, err)
}

// Array returns all the parts as one array, which can be read until the spool is closed.
func (s *Spool) Array() *Array { return &s.array }

// Close removes the scratch file.
func (s *Spool) Close() { draft.Discard(s.file) }
