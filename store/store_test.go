package store_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/store"
)

type normal = gaussian.Normal[float64]

func written(t testing.TB, value any) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, store.Write(t.Context(), &file, value))
	return file.Bytes()
}

func read(file []byte, into any) error {
	return store.Read(context.Background(), bytes.NewReader(file), int64(len(file)), into)
}

func reloaded[V any](t *testing.T, value V) (back V) {
	t.Helper()
	require.NoError(t, read(written(t, value), &back))
	return back
}

func arraysOf(t *testing.T, file []byte) (arrays []*npy.Array) {
	t.Helper()
	entries, err := npy.ReadArchive(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	for entry := range entries {
		require.NoError(t, entry.Err)
		arrays = append(arrays, entry.Array)
	}
	return arrays
}

// edited returns the file without the named arrays, and with others added.
func edited(t *testing.T, file []byte, without []string, added ...*npy.Array) []byte {
	t.Helper()
	kept := slices.DeleteFunc(arraysOf(t, file), func(a *npy.Array) bool { return slices.Contains(without, a.Name) })
	var next bytes.Buffer
	require.NoError(t, npy.WriteArchive(&next, append(kept, added...)))
	return next.Bytes()
}

func whole(name string, n int64) *npy.Array { return npy.New(name, npy.Shape{}, []int64{n}) }

func TestABatchComesBackWithItsShapeAndBits(t *testing.T) {
	odd := []float32{float32(math.Inf(-1)), math.Float32frombits(0x7fc00123), math.Float32frombits(1 << 31), 1e-42, 5, 6}
	for _, b := range []engine.Batch[float32]{
		engine.Matrices(odd, 1, 2, 3), engine.Vectors(odd, 2, 3), engine.Scalars(odd), engine.Scalars(odd).Select([]int{5, 1, 1}),
		engine.SharedMatrix(odd, 2, 3), engine.SharedVector(odd), engine.SharedScalar[float32](1), engine.Matrices[float32](nil, 0, 2, 2), {},
	} {
		type tagged struct {
			Matrix engine.Batch[float32]
			Vector engine.Batch[float32] `npz:"vector"`
			Scalar engine.Batch[float32] `npz:"scalar"`
		}
		back := reloaded(t, tagged{b, b, b})
		for _, got := range []engine.Batch[float32]{reloaded(t, b), back.Matrix, back.Vector, back.Scalar} {
			rows, cols := b.Dims()
			gotRows, gotCols := got.Dims()
			require.Equal(t, []any{b.Count(), rows, cols, b.IsShared(), b.IsAbsent()}, []any{got.Count(), gotRows, gotCols, got.IsShared(), got.IsAbsent()})
			for member := range b.Count() {
				require.True(t, slices.EqualFunc(b.At(member), got.At(member), func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) }))
			}
		}
	}
}

func TestResultsComeBackEqual(t *testing.T) {
	e, ctx := open[float64](t), t.Context()
	level := normal{Mean: engine.Scalars([]float64{0, 1}), Cov: engine.SharedScalar(2.0)}
	var post gaussian.Posterior[float64]
	require.NoError(t, gaussian.Update(ctx, e, &post, level, gaussian.Linear[float64]{H: level.Cov, RDiag: level.Cov}, level.Cov, gaussian.WithGain()))
	assert.Equal(t, post, reloaded(t, post))

	s := newState[float64](t)
	var prediction gp.Prediction[float64]
	require.NoError(t, gp.Predict(ctx, e, &prediction, s.Model, engine.SharedMatrix([]float64{1, 1}, 1, 2)))
	assert.Equal(t, prediction, reloaded(t, prediction))
	for _, fit := range []gp.Fitted[float64]{s.Exact, s.Sparse, s.Model, {}} {
		assert.Equal(t, fit, reloaded(t, fit))
	}
	assert.Equal(t, model[float64]().Terms, reloaded(t, model[float64]()).Terms)
}

// The file is numpy.savez_compressed(schur_format=1, mean=…, cov=…), with cov in Fortran order.
func TestLoadsWhatNumPyWrites(t *testing.T) {
	var x normal
	require.NoError(t, store.Load(t.Context(), "testdata/numpy.npz", &x))
	assert.Equal(t, []float64{4, 5}, x.Mean.At(2))
	assert.Equal(t, []float64{2, 1, 1, 3}, x.Cov.At(1))
}

func TestRefusesToSave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.npz")
	require.NoError(t, store.Save(t.Context(), path, 7))
	for message, value := range map[string]any{
		"the value is nil": (*normal)(nil),
		"when cannot be stored: a time.Time has the private field": struct{ When time.Time }{},
		"arms is a map[int]int, which cannot be stored":            struct{ Arms map[int]int }{},
		"mean: the batch has 1 numbers, which is not 2×1×1":        normal{Mean: engine.Vectors([]float64{1}, 2, 1)},
		"two fields would both be stored as schur_format":          struct{ SchurFormat int }{},
		`a has the tag npz:"b"`: struct {
			A int `npz:"b"`
		}{},
	} {
		err := store.Save(t.Context(), path, value)
		assert.ErrorIs(t, err, engine.ErrOperand)
		assert.ErrorContains(t, err, message)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, store.Save(cancelled, path, 8), context.Canceled)
	assert.ErrorIs(t, store.Write(cancelled, io.Discard, 8), context.Canceled)
	assert.ErrorIs(t, store.Save(t.Context(), filepath.Join(path+".d", "a.npz"), 8), fs.ErrNotExist)

	var earlier int
	assert.ErrorIs(t, store.Load(cancelled, path, &earlier), context.Canceled)
	require.NoError(t, store.Load(t.Context(), path, &earlier))
	assert.Equal(t, 7, earlier)
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestRefusesToLoad(t *testing.T) {
	s := newState[float64](t)
	gaussianFile, fitFile := written(t, s.Gaussian), written(t, s.Model)
	uncounted := func(file []byte, name string, added ...*npy.Array) []byte {
		return edited(t, file, []string{"schur_arrays", name}, added...)
	}
	for _, c := range []struct {
		file    []byte
		into    any
		kind    error
		message string
	}{
		{nil, new(normal), store.ErrDamaged, "is not a whole .npz archive"},
		{uncounted(gaussianFile, "schur_format"), new(normal), store.ErrDamaged, "it has no version in schur_format"},
		{edited(t, gaussianFile, []string{"cov"}), new(normal), store.ErrDamaged, "schur_arrays counts 3 other arrays, but there are 2"},
		{uncounted(gaussianFile, "schur_format", whole("schur_format", 2)), new(normal), store.ErrNewer, "has format 2, but this release reads only up to 1"},
		{uncounted(fitFile, "format", whole("format", 3)), new(gp.Fitted[float64]), store.ErrNewer, "the fitted process was saved by a later release"},
		{uncounted(fitFile, "seen"), new(gp.Fitted[float64]), store.ErrDamaged, "either Seen, or both C and D"},
		{uncounted(fitFile, "terms.length", whole("terms.length", 1<<60)), new(gp.Fitted[float64]), engine.ErrTooLarge, "terms, of length"},
		{uncounted(written(t, s.Woodbury), "loadings"), new(engine.WoodburyFactor[float64]), store.ErrDamaged, "both W and Loadings"},
		{uncounted(gaussianFile, "mean", npy.New("mean", npy.Shape{}, []float64{1})), new(normal), engine.ErrOperand, "mean has shape []"},
		{gaussianFile, new(gaussian.Normal[float32]), engine.ErrOperand, "mean is stored in float64, but is wanted in float32"},
		{gaussianFile, new(engine.Cholesky[float64]), engine.ErrOperand, `holds "cov", for which a engine.Cholesky[float64] has no place`},
		{gaussianFile, normal{}, engine.ErrOperand, "should be a pointer"},
		{written(t, 300), new(int8), engine.ErrOperand, "holds 300, which does not fit a int8"},
		{written(t, 300), new([]int), engine.ErrOperand, "does not fit a []int"},
	} {
		err := read(c.file, c.into)
		assert.ErrorIs(t, err, c.kind, c.message)
		assert.ErrorContains(t, err, c.message)
	}
	assert.ErrorIs(t, store.Load(t.Context(), "testdata/none.npz", new(normal)), fs.ErrNotExist)
	assert.ErrorContains(t, store.Load(t.Context(), "store.go", new(normal)), "store.go: the file is damaged")
}

// Some bytes, such as a time of day, mean nothing. A change to any other must be noticed.
func TestNoDamageGoesUnnoticed(t *testing.T) {
	saved := normal{Mean: engine.Vectors([]float64{1, 2}, 1, 2), Cov: engine.SharedScalar(3.0), U: engine.Matrices[float64](nil, 0, 2, 3)}
	file, want, earlier := written(t, saved), reloaded(t, saved), normal{Precision: engine.SharedScalar(4.0)}
	for i := range file {
		got := earlier
		require.ErrorIs(t, read(file[:i], &got), store.ErrDamaged)
		for _, flip := range []byte{1, 0x82} {
			got, file[i] = earlier, file[i]^flip
			if err := read(file, &got); err == nil {
				require.Equal(t, want, got, "byte %d", i)
			} else {
				require.NotErrorIs(t, err, store.ErrNewer)
				require.Equal(t, earlier, got, "byte %d", i)
			}
			file[i] ^= flip
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, newState[float64](f)))
	f.Fuzz(func(t *testing.T, file []byte) {
		var s state[float64]
		if read(file, &s) == nil {
			require.Equal(t, written(t, s), written(t, reloaded(t, s)))
		}
	})
}
