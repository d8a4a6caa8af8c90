package arrayfile

import (
	"archive/zip"
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/source"
	"github.com/schur/schur/cmd/schur/internal/table"
)

var oneTwoThree = npyFile("'|u1'", "False", "(3,)", []byte{1, 2, 3})

// archive zips pairs of a name and its content.
func archive(t *testing.T, pairs ...string) []byte {
	t.Helper()
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for i := 0; i < len(pairs); i += 2 {
		entry, err := w.Create(pairs[i])
		require.NoError(t, err)
		_, err = entry.Write([]byte(pairs[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return content.Bytes()
}

func TestAnEntryOfAnotherKindLeavesTheRest(t *testing.T) {
	files := map[string][]byte{
		"text.npz":    archive(t, "other.npy", string(npyFile("'<U1'", "False", "(1,)", []byte("a\x00\x00\x00"))), "a.npy", string(oneTwoThree)),
		"objects.npz": archive(t, "other.npy", string(npyFile("'|O'", "False", "()", []byte("pickle"))), "a.npy", string(oneTwoThree)),
		"dates.npz":   archive(t, "other.npy", string(npyFile("'<M8[D]'", "False", "(1,)", make([]byte, 8))), "a.npy", string(oneTwoThree)),
		"complex.npz": archive(t, "other.npy", string(npyFile("'<c8'", "False", "(1,)", make([]byte, 8))), "a.npy", string(oneTwoThree)),
		"records.npz": archive(t, "other.npy", string(npyFile("[('k', '|u1')]", "False", "(1,)", []byte{0})), "a.npy", string(oneTwoThree)),
		"readme.npz":  archive(t, "other", "no array", "a.npy", string(oneTwoThree)),
		"text.json":   []byte(`{"other": ["x", "y]"], "a": [1, 2, 3]}`),
		"nested.json": []byte(`{"a": [1, 2, 3], "other": {"k": [[1], [2, 3]], "on": true}}`),
	}
	for name, content := range files {
		file, err := Open(save(t, name, content), table.Dialect{})
		require.NoError(t, err, name)
		require.Len(t, file.Arrays, 1, name)
		assert.Equal(t, []float64{1, 2, 3}, load[float64](t, file.Arrays[0]), name)
		require.Len(t, file.Others, 1, name)
		require.ErrorContains(t, file.Others[0].Err, `array "other"`, name)
		require.NoError(t, file.Close())
	}
}

// openPipe opens standard input, as a pipe that holds the content.
func openPipe(t *testing.T, content []byte) (*File, error) {
	t.Helper()
	r, w, err := os.Pipe()
	require.NoError(t, err)
	_, err = w.Write(content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	defer func(stdin *os.File) { os.Stdin = stdin; assert.NoError(t, r.Close()) }(os.Stdin)
	os.Stdin = r
	return Open(source.Stdin, table.Dialect{})
}

func TestAPipeIsKnownByHowItStarts(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for _, content := range []string{
		string(oneTwoThree), string(archive(t, "a.npy", string(oneTwoThree))), "[1, 2, 3]", "\ufeff {\"a\": [1, 2, 3]}", "1\n2\n3\n", "[mm]\n1\n2\n3\n", "PK\n1\n2\n3\n",
	} {
		file, err := openPipe(t, []byte(content))
		require.NoError(t, err, content)
		assert.Equal(t, []float64{1, 2, 3}, load[float64](t, file.Arrays[0]), content)
		require.NoError(t, file.Close())
	}
	for content, message := range map[string]string{
		"":                                       "standard input: is empty",
		string(oneTwoThree[:len(oneTwoThree)-1]): "cut short",
		string(oneTwoThree) + "more":             "goes on after",
		"PK\x03\x04 and no more":                 "not a whole .npz",
	} {
		_, err := openPipe(t, []byte(content))
		require.ErrorContains(t, err, message)
	}
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}
