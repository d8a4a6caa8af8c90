// Package kernels holds the CUDA C++ device code, which the cuda package compiles at run time.
//
// Each step of a program is one function over a team (the threads that work on a member) and views.
// The fused route calls them in a row, on views whose shapes are template arguments; the vendor
// route launches the simple ones singly, on views whose shapes are given at run time. A member
// that fits in one thread's registers takes no steps, but unrolled code, which scalar.cuh serves.
package kernels

import "embed"

// Source holds the headers. Their contents are not a stable interface.
//
//go:embed *.cuh
var Source embed.FS
