// Package source opens the inputs that a command line names: files, pipes, and - for standard input.
package source

import (
	"fmt"
	"io/fs"
	"os"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Open opens an input. The caller must Close it, which leaves standard input open.
func Open(path string) (*File, error) {
	if path == Stdin {
		return &File{os.Stdin, true}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{file, false}, nil
}

// A File is an open input.
type File struct {
	*os.File
	isStdin bool
}

// Close closes any input but standard input.
func (f *File) Close() error {
	if f.isStdin {
		return nil
	}
	return f.File.Close()
}

// Name returns what messages call an input.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, errA := stat(a)
	second, errB := stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// CheckUnread refuses standard input or a pipe that is among the earlier inputs. A second
// reader would find it empty, or wait for ever.
func CheckUnread(path string, earlier ...string) error {
	for _, other := range earlier {
		if path == Stdin && other == Stdin || Same(path, other) && isStream(path) {
			return fmt.Errorf("%s is named twice, but can be read only once", Name(path))
		}
	}
	return nil
}

func isStream(path string) bool {
	info, err := stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func stat(path string) (fs.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}
