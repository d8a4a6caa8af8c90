package native

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// PathVariable names the environment variable that holds a folder to search before all others.
const PathVariable = "SCHUR_CUDA_PATH"

// DriverName is the file name of NVIDIA's driver library.
const DriverName = "libcuda.so.1"

// CheckPathVariable refuses a value that is not a folder, which the search would pass over in silence.
func CheckPathVariable() error {
	folder := os.Getenv(PathVariable)
	if folder == "" {
		return nil
	}
	switch info, err := os.Stat(folder); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s names the folder %s, which does not exist", PathVariable, folder)
	case err != nil:
		return fmt.Errorf("%s: %w", PathVariable, err)
	case !info.IsDir():
		return fmt.Errorf("%s names %s, which is not a folder", PathVariable, folder)
	}
	return nil
}

// DriverPath is the driver in the folder that PathVariable names, or else its bare name.
func DriverPath() string {
	if path := folders(os.Getenv(PathVariable), ".").find(DriverName); path != "" {
		return path
	}
	return DriverName
}

// Toolkit is the libraries of one CUDA installation.
type Toolkit struct {
	Major               int
	BLAS, Solver, NVRTC Library
}

// OpenToolkit loads the first complete installation of one of the given major versions of CUDA.
//
// It loads nothing from any other, even if that one fails. A library cannot reliably be unloaded, and
// the loader would give it to every later one that asks for its name.
func OpenToolkit(majors ...int) (Toolkit, error) {
	for _, place := range installations() {
		for _, major := range majors {
			if place.isComplete(major) {
				return place.open(major)
			}
		}
	}
	names := required(majors[0])
	return Toolkit{}, fmt.Errorf("found no CUDA installation with %s, %s and %s; get them with "+
		"`conda install -c conda-forge cuda-version=%d libcublas libcusolver cuda-nvrtc` or NVIDIA's toolkit, "+
		"and set CUDA_HOME or %s if they are not on the loader's path", names[0], names[1], names[2], majors[0], PathVariable)
}

// required names cuBLAS, cuSOLVER and NVRTC. cuSOLVER's version runs one behind the toolkit's.
func required(major int) [3]string {
	return [3]string{
		fmt.Sprintf("libcublas.so.%d", major), fmt.Sprintf("libcusolver.so.%d", major-1), fmt.Sprintf("libnvrtc.so.%d", major),
	}
}

// loadOrder puts each library after those that it asks the loader for by name, which
// the loader would otherwise miss or take from another installation.
func loadOrder(major int) []string {
	names := required(major)
	return []string{
		fmt.Sprintf("libnvJitLink.so.%d", major), fmt.Sprintf("libcublasLt.so.%d", major), names[0],
		"libcusparse.so.12", names[1], fmt.Sprintf("libnvrtc-builtins.so.%d.*", major), names[2],
	}
}

// An installation is the folders that hold one toolkit.
type installation []string

// installations lists the places to look, best first.
func installations() []installation {
	places := []installation{folders(os.Getenv(PathVariable), ".")}
	named := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	for _, path := range [][]string{named, slices.Concat(named, systemFolders())} {
		// A toolkit may be spread over the loader's folders, but one that holds it all cannot be a mixture.
		var together installation
		for _, folder := range path {
			alone := folders(folder, ".")
			places, together = append(places, alone), append(together, alone...)
		}
		places = append(places, together)
	}
	conda, pythons := os.Getenv("CONDA_PREFIX"), pythonPrefixes()
	for _, root := range slices.Concat([]string{os.Getenv("CUDA_HOME"), conda, "/usr/local/cuda"}, pythons) {
		places = append(places, folders(root, "lib64", "targets/*/lib", "lib"))
	}
	usual := []string{os.ExpandEnv("$HOME/.local"), "/usr/local", "/opt/conda", "/usr"}
	for _, prefix := range slices.Concat([]string{os.Getenv("VIRTUAL_ENV"), conda}, pythons, usual) {
		for _, wheels := range folders(prefix, "lib/python3*/*-packages/nvidia") {
			// CUDA 13's wheels share a folder. Those of 12 have one each, and may lie beside it.
			places = append(places, folders(wheels, "cu[0-9]*/lib"), folders(wheels, "cu[a-z]*/lib", "nvjitlink/lib"))
		}
	}
	return places
}

// loaderCache is the loader's index of the system's libraries.
var loaderCache = "/etc/ld.so.cache"

// systemFolders lists where the loader finds CUDA's libraries by itself. In every
// version of its cache, their paths stand between NULs.
func systemFolders() (found []string) {
	index, _ := os.ReadFile(loaderCache)
	for path := range strings.SplitSeq(string(index), "\x00") {
		folder, name := filepath.Split(path)
		isCUDA := strings.HasPrefix(name, "libcu") || strings.HasPrefix(name, "libnv")
		if isCUDA && filepath.IsAbs(folder) && !slices.Contains(found, folder) {
			found = append(found, folder)
		}
	}
	return append(found, "/usr/lib64", "/usr/lib")
}

// pythonPrefixes returns the prefix of the python3 on PATH, and of the one that it links to, as a virtual environment's does.
func pythonPrefixes() []string {
	python, err := exec.LookPath("python3")
	if err != nil {
		return nil
	}
	prefixes := []string{filepath.Dir(filepath.Dir(python))}
	if target, err := filepath.EvalSymlinks(python); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(target)))
	}
	return slices.Compact(prefixes)
}

// folders is the installation in the folders under root that match the patterns.
func folders(root string, patterns ...string) (place installation) {
	if root == "" {
		return nil
	}
	for _, pattern := range patterns {
		place = append(place, glob(root, pattern)...)
	}
	return place
}

// glob takes root literally, and returns absolute paths so that the loader never searches for them.
func glob(root, pattern string) []string {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil
	}
	matches, _ := fs.Glob(os.DirFS(root), pattern) // fails only on a malformed pattern
	for i, match := range matches {
		matches[i] = filepath.Join(root, match)
	}
	return matches
}

// find returns the path of the first file that matches pattern, or "".
func (place installation) find(pattern string) string {
	for _, folder := range place {
		if matches := glob(folder, pattern); len(matches) > 0 {
			return matches[0]
		}
	}
	return ""
}

func (place installation) isComplete(major int) bool {
	names := required(major)
	return !slices.ContainsFunc(names[:], func(name string) bool { return place.find(name) == "" })
}

func (place installation) open(major int) (Toolkit, error) {
	loaded, names := map[string]Library{}, required(major)
	for _, name := range loadOrder(major) {
		if path := place.find(name); path != "" {
			library, err := Open(path)
			if err != nil {
				return Toolkit{}, fmt.Errorf("%w; mend that CUDA installation, or name the library folder of another in %s", err, PathVariable)
			}
			loaded[name] = library
		}
	}
	return Toolkit{major, loaded[names[0]], loaded[names[1]], loaded[names[2]]}, nil
}
