package arrayfile

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/schur/schur/internal/npy"
)

// WriteJSON writes the arrays as one object of nested lists, an array to a line. Each number is the
// shortest that reads back exactly; NaN is null and the infinities are "inf" and "-inf".
func WriteJSON(ctx context.Context, w io.Writer, arrays []*npy.Array) error {
	out := bufio.NewWriter(w) // keeps its first error for Flush
	_ = out.WriteByte('{')
	for i, array := range arrays {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		name, err := json.Marshal(array.Name)
		if err != nil {
			return err
		}
		_, _ = out.WriteString("\n  " + string(name) + ": ")
		lists := jsonLists{out: out, values: array.Reader(), stored: array.Type()}
		if err := lists.write(ctx, array.Shape); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}

// jsonLists writes one array's values as they are read.
type jsonLists struct {
	out            *bufio.Writer
	values         *npy.Reader
	stored         string // their type
	block, pending []float64
}

func (l *jsonLists) write(ctx context.Context, shape npy.Shape) error {
	if len(shape) == 0 {
		return l.writeNumber(ctx)
	}
	_ = l.out.WriteByte('[')
	for i := range shape[0] {
		if i > 0 {
			_, _ = l.out.WriteString(", ")
		}
		if err := l.write(ctx, shape[1:]); err != nil {
			return err
		}
	}
	return l.out.WriteByte(']')
}

func (l *jsonLists) writeNumber(ctx context.Context) error {
	if len(l.pending) == 0 {
		if l.block == nil {
			l.block = make([]float64, min(npy.BlockValues, l.values.Left()))
		}
		l.pending = l.block[:min(len(l.block), l.values.Left())]
		if err := npy.Read(ctx, l.values, l.pending); err != nil {
			return err
		}
	}
	_, err := l.out.Write(appendJSONNumber(l.out.AvailableBuffer(), l.pending[0], l.stored))
	l.pending = l.pending[1:]
	return err
}

func appendJSONNumber(text []byte, value float64, stored string) []byte {
	switch {
	case math.IsNaN(value):
		return append(text, "null"...)
	case math.IsInf(value, 1):
		return append(text, `"inf"`...)
	case math.IsInf(value, -1):
		return append(text, `"-inf"`...)
	case stored == "float64":
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case strings.HasPrefix(stored, "float"):
		return strconv.AppendFloat(text, value, 'g', -1, 32)
	default:
		return strconv.AppendFloat(text, value, 'f', 0, 64)
	}
}
