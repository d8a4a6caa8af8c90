package gaussian

import (
	"context"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// Ragged holds any number of readings for each member, at rows of one table of features. Offsets, Columns and
// Values are a sparse matrix in compressed rows (SciPy's indptr, indices and data), with a row for each
// member and a column for each row of the table.
type Ragged[T engine.Float] struct {
	Features engine.Batch[T] // a shared p×n matrix, or a batch of p vectors such as the Mean of another Regress
	Offsets  []int           // from 0 to z: member i has the readings from Offsets[i] up to Offsets[i+1]
	Columns  []int           // for each reading, its row of Features
	Values   engine.Batch[T] // a shared vector of the z readings, in which NaN is a gap
	Noise    engine.Batch[T] // their variances: a shared vector, or a shared scalar for all
}

// A table is a Ragged that has been checked, with its numbers on the host.
type table[T engine.Float] struct {
	offsets, columns        []int
	features, values, noise []T
	width                   int // of a row of features
}

// open returns the table, or what is wrong with r.
func (r Ragged[T]) open(e *engine.Engine[T]) (t *table[T], err error) {
	for _, operand := range [...]struct {
		name  string
		batch *engine.Batch[T]
	}{{"Features", &r.Features}, {"Values", &r.Values}, {"Noise", &r.Noise}} {
		if err := run.In(operand.name, "", run.Required, *operand.batch).CheckSound(); err != nil {
			return nil, err
		}
		if *operand.batch, err = e.Download(*operand.batch); err != nil {
			return nil, err
		}
	}
	rows, width := r.Features.Dims()
	if !r.Features.IsShared() {
		if width != 1 {
			return nil, run.BadOperand("Features is a batch of %d×%d matrices, but should be one shared matrix or a batch of vectors", rows, width)
		}
		rows, width = r.Features.Count(), rows
	}
	if z := len(r.Columns); !isSharedVector(r.Values, z) {
		return nil, run.BadOperand("Values should be a shared vector of length %d, like Columns", z)
	} else if !isSharedVector(r.Noise, z) && !isSharedVector(r.Noise, 1) {
		return nil, run.BadOperand("Noise should be a shared scalar, or a shared vector of length %d, like Columns", z)
	}
	t = &table[T]{r.Offsets, r.Columns, r.Features.Data(), r.Values.Data(), r.Noise.Data(), width}
	return t, run.CheckCompressedRows("Offsets", "Columns", "Features", r.Offsets, r.Columns, rows)
}

func isSharedVector[T engine.Float](b engine.Batch[T], length int) bool {
	rows, cols := b.Dims()
	return b.IsShared() && rows == length && cols == 1
}

func (t *table[T]) ragged() run.Ragged[T] {
	sources := [][]T{t.features, t.values, t.noise}
	return run.Ragged[T]{Offsets: t.offsets, RowEntries: t.width + 2, Gather: t.gather, Sources: sources}
}

// gather gives the call each member's features, values and noise. A gap or a row of
// padding has zeros for features, NaN for a value, and a variance of 1.
func (t *table[T]) gather(ctx context.Context, call *run.Call[T], members []int, rows int) error {
	features, err := call.Scratch(ctx, run.Layout{Count: len(members), Rows: rows, Cols: t.width})
	if err != nil {
		return err
	}
	column := run.Layout{Count: len(members), Rows: rows, Cols: 1}
	values, err := call.Scratch(ctx, column)
	if err != nil {
		return err
	}
	for i, member := range members {
		t.gatherReadings(member, features.Member(i), values.Member(i))
	}
	noise := run.Batch[T](engine.SharedVector(t.noise))
	if len(t.noise) != 1 {
		if noise, err = call.Scratch(ctx, column); err != nil {
			return err
		}
		for i, member := range members {
			t.gatherNoise(member, noise.Member(i), values.Member(i))
		}
	}
	call.Read(run.In("Features", "k,n", run.Required, features), run.In("Values", "k", run.Unscreened, values), run.In("Noise", "k", run.Repeats, noise))
	return nil
}

func (t *table[T]) gatherReadings(member int, features, values []T) {
	first, end, n := t.offsets[member], t.offsets[member+1], t.width
	copy(values, t.values[first:end])
	for i, row := range t.columns[first:end] {
		if to := features[i*n:][:n]; values[i] == values[i] {
			copy(to, t.features[row*n:][:n])
		} else {
			clear(to)
		}
	}
	clear(features[(end-first)*n:])
	for i := end - first; i < len(values); i++ {
		values[i] = T(math.NaN())
	}
}

func (t *table[T]) gatherNoise(member int, noise, values []T) {
	copy(noise, t.noise[t.offsets[member]:t.offsets[member+1]])
	for i, value := range values {
		if value != value {
			noise[i] = 1
		}
	}
}
