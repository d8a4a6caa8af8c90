package linalg

import (
	"unsafe"

	"github.com/schur/schur/cuda/internal/driver"
)

// MaxBatch is the most matrices for one call. Some versions fail above 65,535, and a multiple of 1024 keeps alignment.
const MaxBatch = 64512

// Matrices is an operand of a routine.
type Matrices struct {
	At         driver.Ptr // the first matrix or, for a routine that takes pointers, their array on the device
	Leading    int        // elements from one column to the next
	Stride     int        // elements from one matrix to the next, for a strided routine; never 0
	Transposed bool
}

// Triangular describes op(A)·X = B or X·op(A) = B, where B is M×N.
type Triangular struct {
	Right, Upper, Unit bool
	M, N               int
}

// Routines is a handle's routines in one precision.
type Routines struct {
	handle *Handle
	*precision
}

// For returns the routines for elements of that many bytes.
func (h *Handle) For(elementBytes int) Routines {
	if elementBytes == 4 {
		return Routines{h, &h.libraries.single}
	}
	return Routines{h, &h.libraries.double}
}

// scalar is x in host memory, in the routines' precision.
func (r Routines) scalar(x float64) unsafe.Pointer {
	if r.precision == &r.handle.libraries.single {
		return unsafe.Pointer(new(float32(x)))
	}
	return unsafe.Pointer(&x)
}

// flag serves four enums, whose value 1 is transposed, right, upper and unit.
func flag(set bool) uintptr {
	if set {
		return 1
	}
	return 0
}

// GemmStrided is C ← α·op(A)·op(B) + β·C, with C m×n.
func (r Routines) GemmStrided(m, n, k int, alpha float64, a, b Matrices, beta float64, c Matrices, count int) error {
	return checkBLAS(r.blas.GemmStridedBatched, r.handle.blas, flag(a.Transposed), flag(b.Transposed), uintptr(m), uintptr(n), uintptr(k),
		uintptr(r.scalar(alpha)), uintptr(a.At), uintptr(a.Leading), uintptr(a.Stride), uintptr(b.At), uintptr(b.Leading), uintptr(b.Stride),
		uintptr(r.scalar(beta)), uintptr(c.At), uintptr(c.Leading), uintptr(c.Stride), uintptr(count))
}

// GemmBatched is GemmStrided on arrays of pointers, which may repeat in A and B.
func (r Routines) GemmBatched(m, n, k int, alpha float64, a, b Matrices, beta float64, c Matrices, count int) error {
	return checkBLAS(r.blas.GemmBatched, r.handle.blas, flag(a.Transposed), flag(b.Transposed), uintptr(m), uintptr(n), uintptr(k),
		uintptr(r.scalar(alpha)), uintptr(a.At), uintptr(a.Leading), uintptr(b.At), uintptr(b.Leading),
		uintptr(r.scalar(beta)), uintptr(c.At), uintptr(c.Leading), uintptr(count))
}

// Trsm overwrites one B with X. Nothing checks A for singularity.
func (r Routines) Trsm(t Triangular, a, b Matrices) error {
	return checkBLAS(r.blas.Trsm, r.handle.blas, flag(t.Right), flag(t.Upper), flag(a.Transposed), flag(t.Unit), uintptr(t.M), uintptr(t.N),
		uintptr(r.scalar(1)), uintptr(a.At), uintptr(a.Leading), uintptr(b.At), uintptr(b.Leading))
}

// TrsmBatched is Trsm on arrays of pointers.
func (r Routines) TrsmBatched(t Triangular, a, b Matrices, count int) error {
	return checkBLAS(r.blas.TrsmBatched, r.handle.blas, flag(t.Right), flag(t.Upper), flag(a.Transposed), flag(t.Unit), uintptr(t.M), uintptr(t.N),
		uintptr(r.scalar(1)), uintptr(a.At), uintptr(a.Leading), uintptr(b.At), uintptr(b.Leading), uintptr(count))
}

// GetrfBatched factors PA = LU in place, on an array of pointers. Each matrix gets n pivots, counted from 1, and one info (all int32).
func (r Routines) GetrfBatched(n int, a Matrices, pivots, info driver.Ptr, count int) error {
	return checkBLAS(r.blas.GetrfBatched, r.handle.blas, uintptr(n), uintptr(a.At), uintptr(a.Leading), uintptr(pivots), uintptr(info), uintptr(count))
}

// GetrfElements sizes the workspace of Getrf.
func (r Routines) GetrfElements(n int, a Matrices) (int, error) {
	var elements int32
	err := checkSolver(r.solver.GetrfBufferSize, r.handle.solver, uintptr(n), uintptr(n), uintptr(a.At), uintptr(a.Leading), uintptr(unsafe.Pointer(&elements)))
	return int(elements), err
}

// Getrf is GetrfBatched for one matrix, on the whole card.
func (r Routines) Getrf(n int, a Matrices, work, pivots, info driver.Ptr) error {
	return checkSolver(r.solver.Getrf, r.handle.solver, uintptr(n), uintptr(n), uintptr(a.At), uintptr(a.Leading), uintptr(work), uintptr(pivots), uintptr(info))
}

// PotrfBatched factors op(A) = LLᵀ in the lower triangle of op(A), on an array of pointers, and destroys the other.
// Each matrix gets an int32 info, which may be 0 although the factor is NaN.
func (r Routines) PotrfBatched(n int, a Matrices, info driver.Ptr, count int) error {
	return checkSolver(r.solver.PotrfBatched, r.handle.solver, flag(a.Transposed), uintptr(n), uintptr(a.At), uintptr(a.Leading), uintptr(info), uintptr(count))
}

// Workspace is the memory that Potrf needs. Host must not be Go memory, since the call may outlive its return.
type Workspace struct {
	Device      driver.Ptr
	DeviceBytes int
	Host        []byte
}

// PotrfBytes sizes the workspace of Potrf.
func (r Routines) PotrfBytes(n int, a Matrices) (device, host int, err error) {
	err = checkSolver(r.handle.libraries.solver.XpotrfBufferSize, r.handle.solver, r.handle.params, flag(a.Transposed), uintptr(n),
		r.dataType, uintptr(a.At), uintptr(a.Leading), r.dataType, uintptr(unsafe.Pointer(&device)), uintptr(unsafe.Pointer(&host)))
	return device, host, err
}

// Potrf is PotrfBatched for one matrix, on the whole card.
func (r Routines) Potrf(n int, a Matrices, work Workspace, info driver.Ptr) error {
	return checkSolver(r.handle.libraries.solver.Xpotrf, r.handle.solver, r.handle.params, flag(a.Transposed), uintptr(n),
		r.dataType, uintptr(a.At), uintptr(a.Leading), r.dataType, uintptr(work.Device), uintptr(work.DeviceBytes),
		uintptr(unsafe.Pointer(unsafe.SliceData(work.Host))), uintptr(len(work.Host)), uintptr(info))
}
