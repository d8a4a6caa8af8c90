package native

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mockInstallation builds a cuBLAS whose one routine calls a function that only the cublasLt of its own
// release has, and empty libraries under the other names. It returns their folder.
func mockInstallation(t *testing.T, release int, others ...string) string {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("found no C compiler")
	}
	folder := t.TempDir()
	build := func(name, source string, needs ...string) {
		cc := exec.CommandContext(t.Context(), "cc", append([]string{
			"-shared", "-fPIC", "-nostdlib", "-Wl,-z,lazy,-rpath,$ORIGIN,-soname," + name, "-o", name, "-xc", "-", "-xnone",
		}, needs...)...)
		cc.Dir, cc.Stdin = folder, strings.NewReader(source)
		output, err := cc.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	build(mockLt, fmt.Sprintf("int internal%d(void) { return %[1]d; }", release))
	build(required(future)[0], fmt.Sprintf("int internal%d(void); int release(void) { return internal%[1]d(); }", release), mockLt)
	for _, name := range others {
		build(name, "")
	}
	return folder
}

var mockLt = fmt.Sprint("libcublasLt.so.", future)

// The loader reads its path when a process starts and never forgets a library, so each case takes a new process.
func TestOnlyOneInstallationIsLoaded(t *testing.T) {
	const child = "SCHUR_TEST_OPEN_MOCK"
	if os.Getenv(child) != "" {
		toolkit, err := OpenToolkit(future)
		if err != nil {
			fmt.Println(err)
			return
		}
		var blas struct {
			Release Func `sym:"release"`
		}
		require.NoError(t, toolkit.BLAS.Bind(&blas))
		fmt.Println("called release", blas.Release.Call())
		return
	}
	open := func(loaderPath, home string) string {
		process := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		process.Env = append(os.Environ(), child+"=1", "LD_LIBRARY_PATH="+loaderPath, "CUDA_HOME="+home)
		output, err := process.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	names, home := required(future), t.TempDir()
	partial, complete := mockInstallation(t, 1), mockInstallation(t, 2, names[1:]...)
	require.NoError(t, os.Symlink(complete, filepath.Join(home, "lib64")))
	assert.Contains(t, open(partial, home), "called release 2")
	assert.Contains(t, open(partial+":"+complete, ""), "called release 2")

	require.NoError(t, os.Remove(filepath.Join(complete, mockLt)))
	assert.Contains(t, open(partial, home), "undefined symbol: internal2", "a mixture is an error, and ends no process")

	require.NoError(t, os.Remove(filepath.Join(complete, names[0])))
	assert.Contains(t, open(partial+":"+complete, ""), "called release 1", "one installation may be spread over folders")
}
