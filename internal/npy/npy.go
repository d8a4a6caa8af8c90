package npy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxNPYHeader = 1 << 16
	// maxEmptySpan bounds the other axes of an array that has one of length 0, as the file's size cannot.
	maxEmptySpan = 1 << 28
)

// The header is a Python dict literal with these three entries, in any order.
var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// Open reads the header of the size bytes that open yields, and holds it to that size.
func Open(name string, size int64, open func() (io.Reader, error)) (*Array, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	header, start, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	array, err := parseNPYHeader(header)
	if err != nil {
		return nil, err
	}
	if array.bytes() != size-start {
		return nil, fmt.Errorf("is cut short or damaged: its header promises %v values of %d bytes, but %d bytes follow",
			array.Shape, array.element.size, size-start)
	}
	array.Name = name
	array.payload = func() (io.Reader, error) {
		r, err := open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, start)
		}
		return r, err
	}
	return array, nil
}

// Copy copies a stream no further than its header promises, so that an endless one fills no disk.
func Copy(w io.Writer, stream *bufio.Reader) error {
	header, _, err := readNPYHeader(io.TeeReader(stream, w))
	if err != nil {
		return err
	}
	array, err := parseNPYHeader(header)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, io.LimitReader(stream, array.bytes())); err != nil {
		return err
	}
	if _, err := stream.ReadByte(); err == nil {
		return fmt.Errorf("goes on after the %v values that its header promises; wanted one array", array.Shape)
	}
	return nil
}

// bytes returns the size of the stored values.
func (a *Array) bytes() int64 { return int64(append(Shape{a.element.size}, a.Shape...).Size()) }

// readNPYHeader returns the header's text and the offset of the values.
func readNPYHeader(r io.Reader) (header string, start int64, err error) {
	var lead [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, lead[:]); err != nil || string(lead[:len(Magic)]) != Magic {
		return "", 0, errors.New("is not a .npy array as numpy.save writes it")
	}
	var field [4]byte
	width := len(field)
	switch version := lead[len(Magic)]; version {
	case 1:
		width = 2
	case 2, 3:
	default:
		return "", 0, fmt.Errorf("is in .npy format %d; wanted 1, 2 or 3", version)
	}
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return "", 0, damaged(err)
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxNPYHeader {
		return "", 0, fmt.Errorf("claims a header of %d bytes; the limit is %d", length, maxNPYHeader)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return "", 0, damaged(err)
	}
	return string(text), int64(len(lead) + width + len(text)), nil
}

func parseNPYHeader(header string) (*Array, error) {
	descr, order := descrEntry.FindStringSubmatch(header), orderEntry.FindStringSubmatch(header)
	axes := shapeEntry.FindStringSubmatch(header)
	if descr == nil || order == nil || axes == nil {
		return nil, errors.New("has a damaged header: wanted descr, fortran_order and shape")
	}
	if descr[1] == "" {
		return nil, errors.New("is an array of records; wanted real numbers")
	}
	stored, err := parseElement(descr[1])
	if err != nil {
		return nil, err
	}
	shape := Shape{}
	for field := range strings.FieldsSeq(strings.ReplaceAll(axes[1], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil {
			return nil, fmt.Errorf("has a damaged header: %.40q is not the length of an axis", field)
		}
		shape = append(shape, length)
	}
	if len(shape) > MaxAxes {
		return nil, fmt.Errorf("has %d axes; the limit is %d", len(shape), MaxAxes)
	}
	if full := slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 0 }); shape.Size() == 0 && full.Size() > maxEmptySpan {
		return nil, fmt.Errorf("is empty, yet claims the shape %v", shape)
	}
	return &Array{Shape: shape, element: stored, fortran: order[1] == "True" && len(shape) > 1}, nil
}

// writeNPY writes format 1.0, padded so that the values start at a multiple of 64 bytes.
func writeNPY(w io.Writer, a *Array) error {
	axes, order := a.Shape.Join(", "), "False"
	if len(a.Shape) == 1 {
		axes += ","
	}
	if a.fortran {
		order = "True"
	}
	const lead = Magic + "\x01\x00"
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", a.element.descr(), order, axes)
	header += strings.Repeat(" ", 63-(len(lead)+2+len(header))%64) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(lead), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err := a.WriteTo(w)
	return err
}

func damaged(cause error) error { return fmt.Errorf("is cut short or damaged: %w", cause) }
