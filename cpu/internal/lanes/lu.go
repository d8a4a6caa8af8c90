package lanes

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// lu is left-looking, by panels of a few columns. All arithmetic is on whole vectors. Only the
// exchange of rows, in which each member goes its own way, is done lane by lane.
func (c *compiler[T]) lu(a, order, sign grid) {
	n, one := a.rows, c.filled(1)
	c.startPermutation(order, sign)
	sizes, largest, divisor := c.scratch(1, n), c.scratch(1, 1), c.scratch(1, 1)
	for first, width := range abi.Pieces(n, c.set.Rows[abi.Vector]) {
		if first > 0 {
			above := a.block(0, first, first, width)
			c.substitute(above, a.block(0, 0, first, first), one.repeated(sizes))
			c.subtract(a.block(first, first, n-first, width), a.block(first, 0, n-first, first), above)
		}
		for j, end := first, first+width; j < min(end, n-1); j++ {
			candidates, multipliers := sizes.block(0, 0, 1, n-j), a.block(j+1, j, n-j-1, 1)
			c.each(&c.set.Map[program.Abs], program.Full, candidates, a.block(j, j, n-j, 1).t())
			c.reduce(program.Greatest, largest, []grid{candidates})
			c.exchange(j, a, order, sign, candidates, largest, divisor)
			c.each(&c.set.Map[program.Div], program.Full, multipliers, multipliers, divisor.repeated(multipliers))
			if later := end - j - 1; later > 0 {
				c.subtract(a.block(j+1, j+1, n-j-1, later), multipliers, a.block(j, j+1, 1, later))
			}
		}
	}
}

// subtract emits C −= A·B for a tall C, whose height the kernels' repeats walk along.
func (c *compiler[T]) subtract(out, a, b grid) {
	p := contraction{c: out, a: a, b: b.t(), scalar: -1, keep: true}
	c.contract(&c.set.Product, nil, c.set.Cols[abi.Vector], p.transposed())
}

func (c *compiler[T]) startPermutation(order, sign grid) {
	c.each(&c.set.Copy, program.Full, sign, c.filled(1))
	c.emit(func(_ *abi.Args, frame *abi.Frame) {
		for i := range order.rows {
			for lanes, lane := c.lanesAt(frame, order, i, 0), 0; lane < len(lanes); lane++ {
				lanes[lane] = T(i)
			}
		}
	}, abi.Args{})
}

// exchange brings up to row j the first row whose candidate is the largest, and sets the
// divisor to the pivot, or to 1 if that is zero.
func (c *compiler[T]) exchange(j int, a, order, sign, candidates, largest, divisor grid) {
	c.emit(func(_ *abi.Args, frame *abi.Frame) {
		matrix, indices, sizes := c.firstMember(frame, a), c.firstMember(frame, order), c.firstMember(frame, candidates)
		signs, divisors := c.lanesAt(frame, sign, 0, 0), c.lanesAt(frame, divisor, 0, 0)
		for lane, most := range c.lanesAt(frame, largest, 0, 0) {
			top := matrix.Data[j*matrix.RowStride+lane:]
			if down := find(sizes.Data[lane:], sizes.ColStride, most); down > 0 {
				swap(top, top[down*matrix.RowStride:], a.cols, matrix.ColStride)
				index := indices.Data[j*indices.RowStride+lane:]
				swap(index, index[down*indices.RowStride:], 1, 1)
				signs[lane] = -signs[lane]
			}
			if divisors[lane] = top[j*matrix.ColStride]; most == 0 {
				divisors[lane] = 1
			}
		}
	}, abi.Args{})
}

// find returns the first i with values[i·stride] = x, or 0 if there is none.
func find[T program.Float](values []T, stride int, x T) int {
	for at := 0; at < len(values); at += stride {
		if values[at] == x {
			return at / stride
		}
	}
	return 0
}

func swap[T program.Float](a, b []T, n, stride int) {
	b = b[:(n-1)*stride+1]
	a = a[:len(b)]
	for at := 0; uint(at) < uint(len(b)); at += stride {
		a[at], b[at] = b[at], a[at]
	}
}
