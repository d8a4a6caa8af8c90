// Package native finds NVIDIA's shared libraries at run time and calls into them without cgo.
package native

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Library is a loaded shared library. It stays loaded for the life of the process.
type Library struct {
	name   string
	handle uintptr
}

// Open loads a library by its path or, given a bare name, from the loader's path.
func Open(name string) (Library, error) {
	handle, err := dlopen(name)
	return Library{name, handle}, err
}

// Func is a C function that takes integers and pointers, and returns an int.
type Func struct {
	Name    string
	address uintptr
}

// Bind fills each Func field of the struct that table points to with the symbol in the field's `sym` tag.
// The tag is a format for variant, where one table serves the S and D forms of a routine.
func (l Library) Bind(table any, variant ...any) error {
	fields := reflect.ValueOf(table).Elem()
	for i := range fields.NumField() {
		name := fmt.Sprintf(fields.Type().Field(i).Tag.Get("sym"), variant...)
		address, err := dlsym(l.handle, name)
		if err != nil {
			return fmt.Errorf("%s lacks %s: %w", l.name, name, err)
		}
		fields.Field(i).Set(reflect.ValueOf(Func{name, address}))
	}
	return nil
}

// Call calls f. Convert a Go pointer to uintptr in the argument list itself, which keeps it alive and in place.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) int {
	return int(int32(call(f.address, args...)))
}

// File is the path of the library that holds f.
func (f Func) File() string { return fileOf(f.address) }

// CString returns text as a NUL-terminated array.
func CString(text string) *byte { return unsafe.SliceData(append([]byte(text), 0)) }
