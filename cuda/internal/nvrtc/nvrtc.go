// Package nvrtc compiles CUDA C++ to machine code for one architecture, and keeps the results on disk.
package nvrtc

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/schur/schur/cuda/internal/cache"
	"github.com/schur/schur/cuda/internal/native"
)

type symbols struct {
	Version           native.Func `sym:"nvrtcVersion"`
	CountArchs        native.Func `sym:"nvrtcGetNumSupportedArchs"`
	ListArchs         native.Func `sym:"nvrtcGetSupportedArchs"`
	CreateProgram     native.Func `sym:"nvrtcCreateProgram"`
	CompileProgram    native.Func `sym:"nvrtcCompileProgram"`
	GetProgramLogSize native.Func `sym:"nvrtcGetProgramLogSize"`
	GetProgramLog     native.Func `sym:"nvrtcGetProgramLog"`
	GetCUBINSize      native.Func `sym:"nvrtcGetCUBINSize"`
	GetCUBIN          native.Func `sym:"nvrtcGetCUBIN"`
	DestroyProgram    native.Func `sym:"nvrtcDestroyProgram"`
}

// Compiler is NVRTC with a set of headers. It is safe for concurrent use and needs no driver.
type Compiler struct {
	Version  string
	File     string
	identity string // changes whenever the library does
	headers  map[string]string
	nvrtc    symbols
}

// New binds the library. Sources may include the headers by name.
func New(library native.Library, headers map[string]string) (*Compiler, error) {
	c := &Compiler{headers: headers}
	if err := library.Bind(&c.nvrtc); err != nil {
		return nil, err
	}
	var major, minor int32
	if err := check(c.nvrtc.Version, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))); err != nil {
		return nil, err
	}
	c.Version, c.File = fmt.Sprintf("%d.%d", major, minor), c.nvrtc.Version.File()
	c.identity = c.Version + cache.Stamp(c.File)
	return c, nil
}

// Target returns the architecture to compile for, given a card's. Machine code also runs on the later
// cards of its major version, so the compiler may be older than the card, but not by a generation.
func (c *Compiler) Target(arch int) (int, error) {
	var count int32
	if err := check(c.nvrtc.CountArchs, uintptr(unsafe.Pointer(&count))); err != nil {
		return 0, err
	}
	known := make([]int32, count)
	if err := check(c.nvrtc.ListArchs, uintptr(unsafe.Pointer(unsafe.SliceData(known)))); err != nil {
		return 0, err
	}
	for target := arch; target/10 == arch/10; target-- {
		if slices.Contains(known, int32(target)) {
			return target, nil
		}
	}
	return 0, fmt.Errorf("NVRTC %s (%s) cannot compile for compute capability %d.%d; install a newer CUDA, and name its library folder in %s",
		c.Version, c.File, arch/10, arch%10, native.PathVariable)
}

// Options are the compiler's options for compute capability arch/10. Division and square root stay exact, and
// subnormals are kept. An sm_ target gives machine code, which no driver can refuse as too new.
func Options(arch int) []string {
	return []string{fmt.Sprintf("--gpu-architecture=sm_%d", arch), "--std=c++17", "--device-as-default-execution-space"}
}

var kernels = cache.Folder{Name: "kernels", Bytes: 256 << 20}

// Cached returns the machine code of source for arch, compiling it unless the user's cache folder has it.
func (c *Compiler) Cached(source string, arch int) ([]byte, error) {
	options := Options(arch)
	return kernels.Get(fmt.Sprintf("%q %q %q %q", c.identity, options, c.headers, source), func() ([]byte, error) {
		cubin, _, err := c.Compile(source, options)
		return cubin, err
	})
}

// Compile returns the machine code of source and the compiler's log.
func (c *Compiler) Compile(source string, options []string) (cubin []byte, log string, err error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	names := slices.Sorted(maps.Keys(c.headers))
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = c.headers[name]
	}
	var program uintptr
	err = check(c.nvrtc.CreateProgram, uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(native.CString(source))),
		uintptr(unsafe.Pointer(native.CString("schur.cu"))), uintptr(len(names)), cStrings(&pinner, texts), cStrings(&pinner, names))
	if err != nil {
		return nil, "", err
	}
	defer func() { c.nvrtc.DestroyProgram.Call(uintptr(unsafe.Pointer(&program))) }()

	failure := check(c.nvrtc.CompileProgram, program, uintptr(len(options)), cStrings(&pinner, options))
	text, err := fetch(program, c.nvrtc.GetProgramLogSize, c.nvrtc.GetProgramLog)
	log = strings.TrimRight(string(text), "\x00\n")
	if err := cmp.Or(failure, err); err != nil {
		return nil, log, fmt.Errorf("NVRTC %s with %v: %w\n%s", c.Version, options, err, log)
	}
	cubin, err = fetch(program, c.nvrtc.GetCUBINSize, c.nvrtc.GetCUBIN)
	return cubin, log, err
}

// fetch reads one of a program's results, which NVRTC gives in two calls.
func fetch(program uintptr, getSize, get native.Func) ([]byte, error) {
	var size int
	if err := check(getSize, program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	result := make([]byte, size)
	return result, check(get, program, uintptr(unsafe.Pointer(unsafe.SliceData(result))))
}

// cStrings returns the address of a C array of the texts, good while the pinner holds.
func cStrings(pinner *runtime.Pinner, texts []string) uintptr {
	array := make([]*byte, len(texts)+1)
	for i, text := range texts {
		array[i] = native.CString(text)
		pinner.Pin(array[i])
	}
	pinner.Pin(&array[0])
	return uintptr(unsafe.Pointer(&array[0]))
}

//go:uintptrescapes
func check(f native.Func, args ...uintptr) error {
	if code := f.Call(args...); code != 0 {
		return fmt.Errorf("%s: error %d", f.Name, code)
	}
	return nil
}
