package run

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/schur/schur/internal/program"
)

// storedBatch is a batch in JSON.
type storedBatch[T program.Float] struct {
	Count  int              `json:"count"`
	Rows   int              `json:"rows"`
	Cols   int              `json:"cols"`
	Shared bool             `json:"shared,omitempty"`
	Data   []number[T]      `json:"data"`
	Status []program.Status `json:"status,omitempty"`
}

// MarshalJSON writes the shape and the numbers, or null for an absent batch.
func (b Batch[T]) MarshalJSON() ([]byte, error) {
	if !b.present {
		return []byte("null"), nil
	}
	b, err := b.Downloaded()
	if err != nil {
		return nil, err
	}
	data := make([]number[T], len(b.host))
	for i, x := range b.host {
		data[i].value = x
	}
	return json.Marshal(storedBatch[T]{b.layout.Count, b.layout.Rows, b.layout.Cols, b.layout.Shared, data, b.reasons})
}

// UnmarshalJSON reads a batch into new memory on the host. Both null and {} are the absent one.
func (b *Batch[T]) UnmarshalJSON(text []byte) error {
	var stored storedBatch[T]
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	layout := Layout{stored.Count, stored.Rows, stored.Cols, stored.Shared}
	switch {
	case layout == Layout{} && stored.Data == nil:
		*b = Batch[T]{}
		return nil
	case layout.entries() != len(stored.Data):
		return BadOperand("the batch has %d numbers, which is not %d×%d×%d", len(stored.Data), layout.Count, layout.Rows, layout.Cols)
	case layout.Shared && layout.Count != 1:
		return BadOperand("the batch is shared, but has %d members", layout.Count)
	}
	next, err := allocate[T](context.Background(), layout, nil)
	if err != nil {
		return err
	}
	for i, x := range stored.Data {
		next.host[i] = x.value
	}
	*b = next.WithReasons(stored.Status)
	return nil
}

// A number is written as in the command's files: NaN as null, and the infinities as "inf" and "-inf".
type number[T program.Float] struct{ value T }

var notFinite = map[string]float64{`null`: math.NaN(), `"inf"`: math.Inf(1), `"-inf"`: math.Inf(-1)}

func (n number[T]) MarshalJSON() ([]byte, error) {
	switch x := float64(n.value); {
	case math.IsNaN(x):
		return []byte(`null`), nil
	case math.IsInf(x, 1):
		return []byte(`"inf"`), nil
	case math.IsInf(x, -1):
		return []byte(`"-inf"`), nil
	default:
		return strconv.AppendFloat(nil, x, 'g', -1, 8*program.ElementOf[T]().Bytes()), nil
	}
}

func (n *number[T]) UnmarshalJSON(text []byte) (err error) {
	x, special := notFinite[string(text)]
	if !special {
		if x, err = strconv.ParseFloat(string(text), 8*program.ElementOf[T]().Bytes()); err != nil {
			return fmt.Errorf("%.40s is no %v", text, program.ElementOf[T]())
		}
	}
	n.value = T(x)
	return nil
}
