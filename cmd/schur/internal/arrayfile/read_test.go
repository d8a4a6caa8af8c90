package arrayfile

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/npy"
)

func load[T npy.Float](t *testing.T, a *npy.Array) []T {
	t.Helper()
	values := make([]T, a.Shape.Size())
	require.NoError(t, npy.Read(t.Context(), a.Reader(), values))
	return values
}

func open(t *testing.T, path string) []*npy.Array {
	t.Helper()
	file, err := Open(path, table.Dialect{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return file.Arrays
}

func save(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func counting[T npy.Float](from T, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = from + T(i)
	}
	return values
}

func npyFile(descr, order, shape string, payload []byte) []byte {
	header := "{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }\n"
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(header))), []byte(header), payload)
}

// deflated returns an archive of one entry that claims the given size, and a checksum of 1.
func deflated(t testing.TB, content []byte, claimed int) []byte {
	t.Helper()
	var packed, file bytes.Buffer
	packer, err := flate.NewWriter(&packed, flate.BestSpeed)
	require.NoError(t, err)
	_, err = packer.Write(content)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	archive := zip.NewWriter(&file)
	entry, err := archive.CreateRaw(&zip.FileHeader{
		Name: "a.npy", Method: zip.Deflate, CRC32: 1, CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(claimed),
	})
	require.NoError(t, err)
	_, err = packed.WriteTo(entry)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	t.Run("float64", readsWhatNumPyWrites[float64])
	t.Run("float32", readsWhatNumPyWrites[float32])
}

func readsWhatNumPyWrites[T npy.Float](t *testing.T) {
	want := map[string]struct {
		shape  npy.Shape
		values []T
	}{
		"signed":   {npy.Shape{2, 3, 4}, counting[T](-12, 24)},
		"unsigned": {npy.Shape{2, 3, 4}, counting[T](200, 24)},
		"bool":     {npy.Shape{2}, []T{1, 0}},
		"half":     {npy.Shape{4}, []T{0x1p-24, 65504, T(math.Inf(-1)), 0.333251953125}},
		"scalar":   {npy.Shape{}, []T{2.5}},
		"empty":    {npy.Shape{0, 3}, []T{}},
	}
	arrays := open(t, "testdata/numpy.npz")
	require.Len(t, arrays, 27)
	for _, array := range arrays {
		family, _, _ := strings.Cut(array.Name, "-")
		assert.Equal(t, want[family].shape, array.Shape, array.Name)
		assert.Equal(t, want[family].values, load[T](t, array), array.Name)
	}
}

func TestEpsilonIsThatOfTheStoredType(t *testing.T) {
	for descr, want := range map[string]float64{"'<f2'": 0x1p-10, "'>f4'": 0x1p-23, "'<f8'": 0x1p-52, "'<i4'": 0, "'<u2'": 0, "'|b1'": 0} {
		assert.InDelta(t, want, open(t, save(t, "a.npy", npyFile(descr, "False", "(0,)", nil)))[0].Epsilon(), 0, descr)
	}
	assert.InDelta(t, 0x1p-52, open(t, save(t, "a.csv", []byte("1\n")))[0].Epsilon(), 0)
}

func TestFortranOrderAcrossBlocks(t *testing.T) {
	const rows, columns = 301, 257
	stored := make([]float64, rows*columns)
	for i := range stored {
		stored[i] = float64(i%rows*columns + i/rows)
	}
	array := open(t, save(t, "a.npy", npyFile("'=f8'", "True", "(301L, 257L)", memory.Bytes(stored))))[0]
	assert.Equal(t, counting(0.0, len(stored)), load[float64](t, array))
	assert.False(t, array.Streams())
	assert.ErrorContains(t, npy.Read(t.Context(), array.Reader(), stored[:columns]), "Fortran")
}

func TestLoadsWithoutACopy(t *testing.T) {
	const size = 32 << 20
	array := open(t, save(t, "a.npy", npyFile("'<f8'", "False", "(4194304,)", make([]byte, size))))[0]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	load[float64](t, array)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size+size/16))
}

func TestJSON(t *testing.T) {
	arrays := open(t, save(t, "in.JSON", []byte("\ufeff"+`{"\u0061": [[1, -2e0], ["inf", -Infinity]],
		"gaps": [null, NaN], "z": true, "none": [[], []]}`)))
	require.Len(t, arrays, 4)
	assert.Equal(t, "a", arrays[0].Name)
	assert.Equal(t, []float64{1, -2, math.Inf(1), math.Inf(-1)}, load[float64](t, arrays[0]))
	for _, gap := range load[float64](t, arrays[1]) {
		assert.True(t, math.IsNaN(gap))
	}
	for i, want := range []npy.Shape{{2, 2}, {2}, {}, {2, 0}} {
		assert.Equal(t, want, arrays[i].Shape)
	}
}

func TestRefusedOnOpening(t *testing.T) {
	huge := npyFile("'<f8'", "False", "(1000000000000,)", nil)
	for _, c := range []struct {
		name    string
		content []byte
		message string
	}{
		{"a.xlsx", nil, "unknown kind"},
		{"a.npy", []byte("1,2,3,4,5"), "not a .npy"},
		{"a.npy", []byte(npy.Magic + "\x02\x00\xff\xff\xff\xff"), "header of 4294967295 bytes"},
		{"a.npy", []byte(npy.Magic + "\x09\x00"), "format 9"},
		{"a.npy", huge[:20], "cut short"},
		{"a.npy", huge, "promises [1000000000000] values of 8 bytes, but 0 bytes follow"},
		{"a.npy", npyFile("'<f8'", "False", "(4294967296, 4294967296)", nil), "promises"},
		{"a.npy", npyFile("'<f8'", "False", "(1,)", make([]byte, 16)), "16 bytes follow"},
		{"a.npy", npyFile("'<f8'", "False", "(-1,)", nil), "damaged header"},
		{"a.npy", npyFile("'<f8'", "False", "(1000000000000, 0, 0)", nil), "is empty, yet claims"},
		{"a.npy", npyFile("'<c16'", "False", "()", nil), `dtype "<c16"`},
		{"a.npy", npyFile("'|O'", "False", "()", nil), `dtype "|O"`},
		{"a.npy", npyFile("[('x', '<f8')]", "False", "()", nil), "records"},
		{"a.npz", huge, "not a whole .npz"},
		{"a.npz", deflated(t, huge, len(huge)+8e12), "more than the archive can hold"},
		{"a.npz", deflated(t, huge, len(huge)), `array "a" is cut short`},
		{"a.json", bytes.Repeat([]byte("["), 1<<20), "nested too deep"},
		{"a.json", []byte("{\"a\": [[1, 2],\n[3]]}"), `line 2: array "a": a row has length 1, but those before it have length 2`},
		{"a.json", []byte(`[1, [2]]`), "side by side"},
		{"a.json", []byte(`[[], 2]`), "side by side"},
		{"a.json", []byte(`{"a": 1, "a": 2}`), `two arrays named "a"`},
		{"a.json", []byte(`{"a": "one"}`), "wanted a number"},
		{"a.json", []byte(`{"a": [1 2]}`), "wanted a comma or ]"},
		{"a.json", []byte(`{"a": [1,`), "the text ends"},
		{"a.json", []byte(`{} {}`), "wanted the end"},
	} {
		_, err := Open(save(t, c.name, c.content), table.Dialect{})
		require.ErrorContains(t, err, c.name+": ", c.message)
		assert.ErrorContains(t, err, c.message)
	}
}

func TestRefusedOnReading(t *testing.T) {
	honest := npyFile("'<f8'", "False", "(8192,)", make([]byte, 8*8192))
	for cause, content := range map[error][]byte{
		zip.ErrChecksum:     honest,
		zip.ErrFormat:       append(slices.Clone(honest), make([]byte, 1<<20)...), // inflates past its size
		io.ErrUnexpectedEOF: honest[:len(honest)-8],
	} {
		array := open(t, save(t, "a.npz", deflated(t, content, len(honest))))[0]
		assert.ErrorIs(t, npy.Read(t.Context(), array.Reader(), make([]float64, 8192)), cause)
	}
}

func FuzzNPY(f *testing.F) {
	f.Add(npyFile("'>i2'", "True", "(2, 3)", make([]byte, 12)))
	f.Add(npyFile("'<f2'", "False", "()", make([]byte, 2)))
	f.Fuzz(func(t *testing.T, content []byte) {
		array, err := npy.Open("", int64(len(content)), func() (io.Reader, error) { return bytes.NewReader(content), nil })
		if err == nil {
			require.Less(t, array.Shape.Size(), len(content))
			load[float32](t, array)
		}
	})
}

func FuzzNPZ(f *testing.F) {
	content := npyFile("'<f4'", "False", "(3,)", make([]byte, 12))
	f.Add(deflated(f, content, len(content)))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var file File
		_ = file.listNPZ(bytes.NewReader(archive), int64(len(archive)))
		for _, array := range file.Arrays {
			require.Less(t, array.Shape.Size(), 1032*len(archive), "the most that deflate expands")
			if err := npy.Read(t.Context(), array.Reader(), make([]float32, array.Shape.Size())); err != nil {
				require.ErrorContains(t, err, "cut short or damaged")
			}
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [[1, null], ["inf", 2e3]], "b": [[], []]}`)
	f.Add(`[[[1]], [[2]]]`)
	f.Fuzz(func(t *testing.T, text string) {
		var file File
		if file.listJSON(text) != nil {
			return
		}
		for _, array := range file.Arrays {
			size, err := array.WriteTo(io.Discard)
			require.NoError(t, err)
			require.EqualValues(t, 8*array.Shape.Size(), size)
		}
	})
}
