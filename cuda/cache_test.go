package cuda

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKernelCache(t *testing.T) {
	onSimulator(t)
	folder, compiler := t.TempDir(), newBackend(t).compiler
	t.Setenv("XDG_CACHE_HOME", folder)
	compilations := func(source string, arch int) int {
		return calls(func() {
			cubin, err := compiler.Cached(source, arch)
			require.NoError(t, err)
			require.NotEmpty(t, cubin)
		}, "nvrtcCompileProgram")["nvrtcCompileProgram"]
	}
	assert.Equal(t, 1, compilations("int a;", 90))
	assert.Equal(t, 0, compilations("int a;", 90))

	files, err := filepath.Glob(filepath.Join(folder, "schur", "kernels", "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.NoError(t, os.Truncate(files[0], 100))
	assert.Equal(t, 1, compilations("int a;", 90), "a damaged file is not used")
	assert.Equal(t, 0, compilations("int a;", 90), "and is replaced")

	assert.Equal(t, 1, compilations("int b;", 90), "another source")
	assert.Equal(t, 1, compilations("int a;", 80), "another architecture")

	t.Setenv("XDG_CACHE_HOME", files[0])
	assert.Equal(t, 1, compilations("int a;", 90), "a folder that cannot be written")

	_, err = compiler.Cached("int a = nonsense;", 90)
	assert.ErrorContains(t, err, "nonsense", "the compiler's log is in the error")
}
