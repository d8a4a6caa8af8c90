package cuda

import (
	"math/bits"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/internal/program"
)

// The factorizations and solves of cuBLAS and cuSOLVER, and how operands are described to them.
// They are column-major, so to them a row-major matrix is its own transpose.

// intBytes is the size of a pivot, an info or a status on the card.
const intBytes = 4

// call runs work with the libraries unless something has failed.
func (c *chunk) call(work func(linalg.Routines) error) {
	c.try(func() error { return work(c.lane.routines(c.program.Element.Bytes())) })
}

// isColumnMajor reports whether the libraries can take o as it is. If not, they can take its transpose.
func isColumnMajor(o codegen.Operand) bool {
	return o.Down == 1 && (o.Across >= o.Rows || o.Cols == 1)
}

// stored describes a plain operand to the libraries.
func stored(o codegen.Operand) linalg.Matrices {
	transposed := !isColumnMajor(o)
	if transposed {
		o = o.T()
	}
	return linalg.Matrices{At: driver.Ptr(o.Address), Leading: max(o.Across, o.Rows), Stride: max(o.Each, 1), Transposed: transposed}
}

// ofMember views an operand from the given member on.
func (c *chunk) ofMember(o codegen.Operand, i int) codegen.Operand {
	o.Address += int64(c.bytes(i * o.Each))
	return o
}

// single is stored, for one member.
func (c *chunk) single(o codegen.Operand, i int) linalg.Matrices { return stored(c.ofMember(o, i)) }

// isAligned reports whether every member of o starts on as many bytes, up to 16, as its columns are apart.
// A routine that takes pointers cannot see them, and may choose its loads by the leading dimension alone.
func (c *chunk) isAligned(o codegen.Operand) bool {
	const widestLoad = 16
	promised := 1 << bits.TrailingZeros(uint(c.bytes(stored(o).Leading)|widestLoad))
	return (int(o.Address)|c.bytes(o.Each))%promised == 0
}

// aligned returns o if it isAligned, and else a dense copy, which is.
func (c *chunk) aligned(o codegen.Operand) codegen.Operand {
	if c.isAligned(o) {
		return o
	}
	if o.Each == 0 {
		defer func(count int) { c.count, c.batch.Count = count, int64(count) }(c.count)
		c.count, c.batch.Count = 1, 1
	}
	copied := c.scratch(o.Rows, o.Cols)
	if isColumnMajor(o) {
		copied = dense(driver.Ptr(copied.Address), o.Cols, o.Rows).T()
	}
	c.copy(program.Full, copied, o)
	if o.Each == 0 {
		copied.Each = 0
	}
	return copied
}

// updateAligned lets a routine change o, by way of a copy if it must.
func (c *chunk) updateAligned(o codegen.Operand, routine func(linalg.Matrices)) {
	copied := c.aligned(o)
	routine(c.pointers(copied))
	if copied != o {
		c.copy(program.Full, o, copied)
	}
}

// pointers is stored, for the routines that take an array of pointers. A shared operand's repeat.
func (c *chunk) pointers(o codegen.Operand) linalg.Matrices {
	const pointerBytes = 8
	m := stored(o)
	m.At = c.borrow(c.count * pointerBytes)
	c.launch(codegen.Point, codegen.Arguments{Team: 1}, dense(m.At, 1, 1), o)
	return m
}

// ints is room for n int32s for each member.
func (c *chunk) ints(n int) (driver.Ptr, codegen.Operand) {
	block := c.borrow(c.count * n * intBytes)
	return block, dense(block, n, 1)
}

// sideBySide views the members' vectors as the columns of one matrix, if they are vectors that lie so.
func (c *chunk) sideBySide(o codegen.Operand) (codegen.Operand, bool) {
	return codegen.Operand{Address: o.Address, Rows: o.Rows, Cols: c.count, Down: 1, Across: o.Each},
		o.Cols == 1 && o.Down == 1 && o.Each >= o.Rows
}

// A call for each member has the whole card, and beats a batched call once the order is this many times the count.
// getrfBatched gives a matrix one multiprocessor, so it gives way soonest.
const choleskyOrderPerMember, solveOrderPerMember, luOrderPerMember = 512, 64, 32

func (c *chunk) few(order, orderPerMember int) bool {
	return c.count == 1 || c.count*orderPerMember <= order
}

// solve queues b ← t⁻¹·b. A shared triangle takes the members' vectors as the columns of one right side.
func (c *chunk) solve(b, t codegen.Operand, upper, unit bool) {
	const widestBatched = 524280 // right sides; beyond this, trsmBatched fails before CUDA 12.1
	count := c.count
	if bs, lie := c.sideBySide(b); lie && t.Each == 0 {
		b, count = bs, 1
	}
	singly := count == 1 || c.few(b.Rows, solveOrderPerMember) || b.Cols > widestBatched
	right := !isColumnMajor(b)
	if right { // Xᵀ·Tᵀ = Bᵀ
		b, t, upper = b.T(), t.T(), !upper
	}
	if !singly {
		t = c.aligned(t)
	}
	shape := linalg.Triangular{Right: right, Upper: upper == isColumnMajor(t), Unit: unit, M: b.Rows, N: b.Cols}
	if singly {
		for i := range count {
			c.call(func(r linalg.Routines) error { return r.Trsm(shape, c.single(t, i), c.single(b, i)) })
		}
		return
	}
	ts := c.pointers(t)
	c.updateAligned(b, func(bs linalg.Matrices) {
		c.call(func(r linalg.Routines) error { return r.TrsmBatched(shape, ts, bs, count) })
	})
}

func (c *chunk) cholesky(a, loss codegen.Operand) {
	n := a.Rows
	before := c.scratch(n, 1)
	c.copy(program.Full, before, a.Diagonal())
	info, infos := c.ints(1)
	if c.few(n, choleskyOrderPerMember) {
		c.factorSingly(a, info)
	} else {
		c.updateAligned(a, func(as linalg.Matrices) {
			c.call(func(r linalg.Routines) error { return r.PotrfBatched(n, as, info, c.count) })
		})
	}
	c.launch(codegen.Loss, codegen.Arguments{Team: lanesFor(n)}, loss, a.Diagonal(), before, infos)
}

// factorSingly works on a column-major copy, since cuSOLVER is up to twice as fast on that triangle.
func (c *chunk) factorSingly(a codegen.Operand, info driver.Ptr) {
	n := a.Rows
	copied := c.scratch(n, n).T()
	c.copy(program.ZeroAbove, copied, a)
	var work linalg.Workspace
	hostBytes := 0
	c.call(func(r linalg.Routines) (err error) {
		work.DeviceBytes, hostBytes, err = r.PotrfBytes(n, stored(copied))
		return err
	})
	work.Device = c.borrow(work.DeviceBytes)
	for i := range c.count {
		c.try(func() (err error) {
			work.Host, err = c.lane.pinned(hostBytes)
			return err
		})
		c.call(func(r linalg.Routines) error { return r.Potrf(n, c.single(copied, i), work, info.Add(i*intBytes)) })
	}
	c.copy(program.Lower, a, copied)
}

// lu works on a column-major copy, so that rows are exchanged and not columns.
func (c *chunk) lu(a, order, parity codegen.Operand) {
	n := a.Rows
	copied := c.scratch(n, n).T()
	c.copy(program.Full, copied, a)
	pivots, swaps := c.ints(n)
	info, _ := c.ints(1)
	if c.few(n, luOrderPerMember) {
		c.eliminateSingly(copied, pivots, info)
	} else {
		as := c.pointers(copied)
		c.call(func(r linalg.Routines) error { return r.GetrfBatched(n, as, pivots, info, c.count) })
	}
	c.copy(program.Full, a, copied)
	c.launch(codegen.Order, codegen.Arguments{Team: 1}, order, parity, swaps)
}

func (c *chunk) eliminateSingly(a codegen.Operand, pivots, info driver.Ptr) {
	n, elements := a.Rows, 0
	c.call(func(r linalg.Routines) (err error) {
		elements, err = r.GetrfElements(n, stored(a))
		return err
	})
	work := c.borrow(c.bytes(elements))
	for i := range c.count {
		c.call(func(r linalg.Routines) error { return r.Getrf(n, c.single(a, i), work, pivots.Add(i*n*intBytes), info) })
	}
}
