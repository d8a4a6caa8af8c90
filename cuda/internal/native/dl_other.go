//go:build !linux

package native

import "errors"

// No library opens here, so nothing past dlopen is reached.
var errPlatform = errors.New("the CUDA backend needs Linux")

func dlopen(string) (uintptr, error)         { return 0, errPlatform }
func dlsym(uintptr, string) (uintptr, error) { return 0, errPlatform }
func call(uintptr, ...uintptr) uintptr       { return 0 }
func fileOf(uintptr) string                  { return "" }
