package arrayfile

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

var errNotNPZ = errors.New("is not a whole .npz archive as numpy.savez writes it")

// listNPZ reads the header of every array in a zip archive. An entry cannot inflate without end:
// its declared size must be possible and match its header, and archive/zip stops at that size.
func (f *File) listNPZ(content io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return errNotNPZ
	}
	for _, entry := range archive.File {
		name := strings.TrimSuffix(entry.Name, ".npy")
		array, reason := openEntry(name, entry, uint64(size))
		if reason != nil {
			reason = fmt.Errorf("array %q %w", name, reason)
		}
		if err := f.add(name, array, reason); err != nil {
			return err
		}
	}
	return nil
}

// copyNPZ copies a stream that starts as an archive does. Its size is known only at its end.
func copyNPZ(w io.Writer, stream *bufio.Reader) error {
	if start, _ := stream.Peek(4); !zipStart.Match(start) {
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
	return openNPY(name, int64(entry.UncompressedSize64), func() (io.Reader, error) {
		r, err := entry.Open() // holds nothing but memory
		if err != nil {
			return nil, damaged(err)
		}
		return r, nil
	})
}

// writeNPZ writes the arrays uncompressed, as numpy.savez does.
func writeNPZ(w io.Writer, arrays []*Array) error {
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
