package npy

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

var errNotNPZ = errors.New("is not a whole .npz archive as numpy.savez writes it")

// An Entry of an archive is an array, or else the reason why it cannot be read as one.
type Entry struct {
	Name  string
	Array *Array
	Err   error
}

// ReadArchive yields each entry of a zip archive, with its header read. An entry cannot inflate without
// end: its declared size must be possible and match its header, and archive/zip stops at that size.
func ReadArchive(content io.ReaderAt, size int64) (iter.Seq[Entry], error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return nil, errNotNPZ
	}
	return func(yield func(Entry) bool) {
		for _, file := range archive.File {
			entry := Entry{Name: strings.TrimSuffix(file.Name, ".npy")}
			if entry.Array, entry.Err = openEntry(entry.Name, file, uint64(size)); entry.Err != nil {
				entry.Err = fmt.Errorf("array %q %w", entry.Name, entry.Err)
			}
			if !yield(entry) {
				return
			}
		}
	}, nil
}

// IsArchive reports whether a file that starts with these bytes is a zip archive.
func IsArchive(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
}

// CopyArchive copies a stream that starts as an archive does. Its size is known only at its end.
func CopyArchive(w io.Writer, stream *bufio.Reader) error {
	if start, _ := stream.Peek(4); !IsArchive(start) {
		return errNotNPZ
	}
	_, err := stream.WriteTo(w)
	return err
}

func openEntry(name string, entry *zip.File, archiveSize uint64) (*Array, error) {
	most := min(entry.CompressedSize64, archiveSize)
	switch entry.Method {
	case zip.Store:
	case zip.Deflate:
		most *= maxInflation
	default:
		return nil, fmt.Errorf("uses zip compression method %d; wanted none or deflate", entry.Method)
	}
	if entry.UncompressedSize64 > most {
		return nil, fmt.Errorf("claims %d bytes, more than the archive can hold", entry.UncompressedSize64)
	}
	return Open(name, int64(entry.UncompressedSize64), func() (io.Reader, error) {
		r, err := entry.Open() // holds nothing but memory
		if err != nil {
			return nil, damaged(err)
		}
		return r, nil
	})
}

// WriteArchive writes the arrays uncompressed, as numpy.savez does.
func WriteArchive(w io.Writer, arrays []*Array) error {
	archive := zip.NewWriter(w)
	for _, array := range arrays {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: array.Name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		if err := writeNPY(entry, array); err != nil {
			return err
		}
	}
	return archive.Close()
}
