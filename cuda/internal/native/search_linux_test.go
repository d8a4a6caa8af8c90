package native

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func touch(t *testing.T, path ...string) string {
	file := filepath.Join(path...)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	return file
}

// No real toolkit has this version, so whatever else is installed does not matter.
const future = 99

func TestSearchOrder(t *testing.T) {
	root, name := filepath.Join(t.TempDir(), "a [bracket]"), required(future)[0]
	var want []string
	for _, place := range [][2]string{
		{PathVariable, "."}, {"LD_LIBRARY_PATH", "."}, {"SYSTEM", "lib"}, {"CUDA_HOME", "lib64"}, {"CONDA_PREFIX", "targets/x86_64-linux/lib"},
		{"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib"}, {"INACTIVE_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib"},
		{"BASE_PYTHON", "lib/python3.12/site-packages/nvidia/cu13/lib"}, {"HOME", ".local/lib/python3.9/site-packages/nvidia/cublas/lib"},
	} {
		t.Setenv(place[0], filepath.Join(root, place[0]))
		want = append(want, touch(t, root, place[0], place[1], name))
	}
	defer func(usual string) { loaderCache = usual }(loaderCache)
	loaderCache = filepath.Join(root, "ld.so.cache")
	require.NoError(t, os.WriteFile(loaderCache, []byte("glibc-ld.so.cache1.1\x00"+name+"\x00"+want[2]+"\x00"), 0o600))

	python, link := touch(t, root, "BASE_PYTHON/bin/python3"), filepath.Join(root, "INACTIVE_ENV/bin/python3")
	require.NoError(t, errors.Join(os.Chmod(python, 0o700), os.Mkdir(filepath.Dir(link), 0o700), os.Symlink(python, link)))
	t.Setenv("PATH", filepath.Dir(link))

	var found []string
	for _, place := range installations() {
		if path := place.find(name); path != "" && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	assert.Equal(t, want, found)
}

func TestAnIncompleteOrBrokenInstallationIsExplained(t *testing.T) {
	folder, names := t.TempDir(), required(future)
	t.Setenv(PathVariable, folder)
	touch(t, folder, names[0])
	_, err := OpenToolkit(future)
	assert.ErrorContains(t, err, "libcublas.so.99, libcusolver.so.98 and libnvrtc.so.99; get them with `conda install")
	assert.NotContains(t, err.Error(), folder)

	touch(t, folder, names[1])
	touch(t, folder, names[2])
	_, err = OpenToolkit(future)
	assert.ErrorContains(t, err, filepath.Join(folder, names[0]), "it names the file that would not load")
}

func TestDriverPath(t *testing.T) {
	folder := t.TempDir()
	t.Setenv(PathVariable, folder)
	assert.Equal(t, DriverName, DriverPath())
	assert.Equal(t, touch(t, folder, DriverName), DriverPath())
}

func TestBindAndCall(t *testing.T) {
	libc, err := Open("libc.so.6")
	require.NoError(t, err)
	var table struct {
		Atoi Func `sym:"ato%c"`
	}
	assert.ErrorContains(t, libc.Bind(&table, 'z'), "libc.so.6 lacks atoz")
	require.NoError(t, libc.Bind(&table, 'i'))
	assert.Equal(t, -7, table.Atoi.Call(uintptr(unsafe.Pointer(CString("-7")))))
	assert.Contains(t, table.Atoi.File(), "libc")
}
