// Package linalg binds the routines of cuBLAS and cuSOLVER that the vendor route calls.
// Matrices here are column-major, as in those libraries.
package linalg

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/native"
)

type blasSymbols struct {
	GetProperty native.Func `sym:"cublasGetProperty"`
	Create      native.Func `sym:"cublasCreate_v2"`
	Destroy     native.Func `sym:"cublasDestroy_v2"`
	SetStream   native.Func `sym:"cublasSetStream_v2"`
}

type solverSymbols struct {
	GetProperty      native.Func `sym:"cusolverGetProperty"`
	Create           native.Func `sym:"cusolverDnCreate"`
	Destroy          native.Func `sym:"cusolverDnDestroy"`
	SetStream        native.Func `sym:"cusolverDnSetStream"`
	CreateParams     native.Func `sym:"cusolverDnCreateParams"`
	DestroyParams    native.Func `sym:"cusolverDnDestroyParams"`
	XpotrfBufferSize native.Func `sym:"cusolverDnXpotrf_bufferSize"`
	Xpotrf           native.Func `sym:"cusolverDnXpotrf"`
}

// precision is the routines for one element type.
type precision struct {
	dataType uintptr // cudaDataType
	blas     struct {
		GemmBatched        native.Func `sym:"cublas%cgemmBatched"`
		GemmStridedBatched native.Func `sym:"cublas%cgemmStridedBatched"`
		Trsm               native.Func `sym:"cublas%ctrsm_v2"`
		TrsmBatched        native.Func `sym:"cublas%ctrsmBatched"`
		GetrfBatched       native.Func `sym:"cublas%cgetrfBatched"`
	}
	solver struct {
		PotrfBatched    native.Func `sym:"cusolverDn%cpotrfBatched"`
		GetrfBufferSize native.Func `sym:"cusolverDn%cgetrf_bufferSize"`
		Getrf           native.Func `sym:"cusolverDn%cgetrf"`
	}
}

// Libraries is cuBLAS and cuSOLVER from one installation.
type Libraries struct {
	blas           blasSymbols
	solver         solverSymbols
	single, double precision
}

// Bind resolves every routine. It needs no driver.
func Bind(toolkit native.Toolkit) (*Libraries, error) {
	l := &Libraries{double: precision{dataType: 1}}
	return l, errors.Join(
		toolkit.BLAS.Bind(&l.blas), toolkit.BLAS.Bind(&l.single.blas, 'S'), toolkit.BLAS.Bind(&l.double.blas, 'D'),
		toolkit.Solver.Bind(&l.solver), toolkit.Solver.Bind(&l.single.solver, 'S'), toolkit.Solver.Bind(&l.double.solver, 'D'))
}

// BLAS returns the version and file of cuBLAS.
func (l *Libraries) BLAS() (version, file string) { return identify(l.blas.GetProperty) }

// Solver returns the version and file of cuSOLVER.
func (l *Libraries) Solver() (version, file string) { return identify(l.solver.GetProperty) }

func identify(getProperty native.Func) (version, file string) {
	var parts [3]int32
	for i := range parts {
		getProperty.Call(uintptr(i), uintptr(unsafe.Pointer(&parts[i])))
	}
	return fmt.Sprintf("%d.%d.%d", parts[0], parts[1], parts[2]), getProperty.File()
}

// Handle queues routines on one stream. It leaves both libraries in their default math mode, which never uses TF32.
type Handle struct {
	libraries            *Libraries
	blas, solver, params uintptr
}

// Open makes a handle in the current context.
func (l *Libraries) Open(stream driver.Stream) (*Handle, error) {
	h := &Handle{libraries: l}
	if err := h.create(stream); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Handle) create(stream driver.Stream) error {
	l := h.libraries
	if err := cmp.Or(
		created(l.blas.Create, &h.blas, blasAllocFailed),
		created(l.solver.Create, &h.solver, solverAllocFailed),
		checkSolver(l.solver.CreateParams, uintptr(unsafe.Pointer(&h.params))),
	); err != nil {
		return err
	}
	return cmp.Or(checkBLAS(l.blas.SetStream, h.blas, uintptr(stream)), checkSolver(l.solver.SetStream, h.solver, uintptr(stream)))
}

// created makes a handle. On a full card, both libraries may say only that they are not initialised.
func created(create native.Func, handle *uintptr, allocFailed int) error {
	const notInitialised = 1
	status := create.Call(uintptr(unsafe.Pointer(handle)))
	if status == notInitialised {
		return fmt.Errorf("%s: not initialised, which usually means %w", create.Name, driver.ErrOutOfMemory)
	}
	return failure(create, status, allocFailed)
}

// Close destroys the handle.
func (h *Handle) Close() (err error) {
	if h.params != 0 {
		err = checkSolver(h.libraries.solver.DestroyParams, h.params)
	}
	if h.solver != 0 {
		err = cmp.Or(err, checkSolver(h.libraries.solver.Destroy, h.solver))
	}
	if h.blas != 0 {
		err = cmp.Or(err, checkBLAS(h.libraries.blas.Destroy, h.blas))
	}
	return err
}

// The two libraries number their statuses differently.
const (
	blasAllocFailed   = 3
	solverAllocFailed = 2
)

//go:uintptrescapes
func checkBLAS(f native.Func, args ...uintptr) error {
	return failure(f, f.Call(args...), blasAllocFailed)
}

//go:uintptrescapes
func checkSolver(f native.Func, args ...uintptr) error {
	return failure(f, f.Call(args...), solverAllocFailed)
}

func failure(f native.Func, status, allocFailed int) error {
	switch status {
	case 0:
		return nil
	case allocFailed:
		return fmt.Errorf("%s: %w", f.Name, driver.ErrOutOfMemory)
	}
	return fmt.Errorf("%s: status %d", f.Name, status)
}
