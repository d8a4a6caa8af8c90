//go:build amd64 && !purego

package simd

import (
	"math"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// contracts restates in plain Go each table of an [abi.Set], for the kernel at an index.
func contracts[T program.Float]() map[string]func(c *call[T], index []int) {
	product := func(a, b, _ T) T { return a * b }
	weighted := func(a, b, d T) T { return a * b * d }
	distance := func(a, b, d T) T { return (a - b) * d * (a - b) * d }
	full := func(i []int) block {
		return block{way: i[0], rows: i[1] + 1, cols: i[2] + 1, adjacent: i[0] == abi.AcrossGroups}
	}
	lower := func(i []int) block { return block{rows: i[0] + 1, cols: i[0] + 1, lower: true} }
	return map[string]func(*call[T], []int){
		"Product": func(c *call[T], i []int) { c.sum(full(i), product) },
		"Line": func(c *call[T], i []int) {
			c.sum(block{way: abi.Splat, rows: i[0] + 1, cols: 1, adjacent: true}, product)
		},
		"LowerProduct":  func(c *call[T], i []int) { c.sum(lower(i), product) },
		"Weighted":      func(c *call[T], i []int) { c.sum(full(i), weighted) },
		"LowerWeighted": func(c *call[T], i []int) { c.sum(lower(i), weighted) },
		"Distance":      func(c *call[T], i []int) { c.sum(full(i), distance) },
		"Solve":         func(c *call[T], i []int) { c.solve(full(i)) },
		"Factor":        func(c *call[T], i []int) { c.factor(lower(i)) },
		"Map":           func(c *call[T], i []int) { c.each(i[1], plainFunc[T](program.Func(i[0]))) },
		"Copy":          func(c *call[T], i []int) { c.each(i[0], func(x [3]T) T { return x[0] }) },
		"Strip":         func(c *call[T], i []int) { c.strip(i[0]+1, false) },
		"WeightedStrip": func(c *call[T], i []int) { c.strip(i[0]+1, true) },
		"Reduce":        func(c *call[T], i []int) { c.reduce(program.Reduction(i[0]), i[1], false) },
		"ReduceAcross":  func(c *call[T], i []int) { c.reduce(program.Reduction(i[0]), i[1], true) },
		"Load":          func(c *call[T], i []int) { c.transfer(i[0], func(group, member *T) { *group = *member }) },
		"Store":         func(c *call[T], i []int) { c.transfer(i[0], func(group, member *T) { *member = *group }) },
		"Check":         func(c *call[T], _ []int) { c.check() },
		"Transpose":     func(c *call[T], _ []int) { c.transpose() },
		"Peak":          func(c *call[T], _ []int) { c.peak() },
	}
}

// The operands of a block kernel.
const opC, opA, opB, opD = 0, 1, 2, 3

type block struct {
	way, rows, cols int
	lower, adjacent bool
}

// overBlock visits each lane of each entry of C, a row at a time. B and D are read at the lane inB.
func (c *call[T]) overBlock(b block, visit func(repeat, i, j, lane, inB int)) {
	c.Count = [3]int{repeats, depth}
	if b.adjacent {
		c.Operands[opC].Stride[1], c.Operands[opA].Stride[1] = c.vectors(1), c.vectors(1)
	} else if c.packed[0] != unpacked {
		c.Operands[opA].Stride[c.packed[0]] = c.vectors(1)
		c.Operands[opB].Stride[c.packed[1]] = [...]int{abi.Vector: c.vectors(1), abi.Splat: c.bytes(1)}[b.way]
	}
	for repeat := range repeats {
		for lane := range c.lanes {
			for i := range b.rows {
				for j := 0; j < b.cols && (j <= i || !b.lower); j++ {
					visit(repeat, i, j, lane, [...]int{abi.Vector: lane, abi.Splat: 0, abi.AcrossGroups: i*c.lanes + lane}[b.way])
				}
			}
		}
	}
}

func (c *call[T]) sum(b block, term func(a, b, d T) T) {
	c.overBlock(b, func(r, i, j, lane, inB int) {
		var sum T
		for k := range depth {
			sum += term(*c.at(opA, r, i, k, lane), *c.at(opB, r, j, k, inB), *c.at(opD, r, 0, k, inB))
		}
		if entry := c.at(opC, r, i, j, lane); c.Keep {
			*entry += T(c.Scalar) * sum
		} else {
			*entry = sum
		}
	})
}

func (c *call[T]) solve(b block) {
	c.overBlock(b, func(r, i, j, lane, inB int) {
		x := *c.at(opC, r, i, j, lane)
		for k := range depth {
			x -= *c.at(opA, r, i, k, lane) * *c.at(opB, r, j, k, inB)
		}
		for k := range j {
			x -= *c.at(opC, r, i, k, lane) * *c.at(opB, r, j, depth+k, inB)
		}
		*c.at(opC, r, i, j, lane) = x * *c.at(opD, r, 0, j, inB)
	})
}

func (c *call[T]) factor(b block) {
	const diagonal = 64 // outweighs AAᵀ
	c.overBlock(b, func(r, i, j, lane, _ int) {
		entry, loss := c.at(opC, r, i, j, lane), c.at(opB, r, 0, 0, lane)
		if i == j {
			c.give(c.place(opC, r, i, j, lane), diagonal+*entry)
		}
		x := *entry
		for k := range depth {
			x -= *c.at(opA, r, i, k, lane) * *c.at(opA, r, j, k, lane)
		}
		for k := range j {
			x -= *c.at(opC, r, i, k, lane) * *c.at(opC, r, j, k, lane)
		}
		if j < i {
			*entry = x / *c.at(opC, r, j, j, lane)
			return
		}
		if i == 0 && !c.Keep {
			*loss = 0
		}
		*loss, *entry = max(*loss, *entry/x), T(math.Sqrt(float64(x)))
		*c.at(opD, r, 0, i, lane) = 1 / *entry
	})
}

func column[T program.Float](x []T) plain.Matrix[T] {
	return plain.Matrix[T]{Data: x, Rows: len(x), Cols: 1, RowStride: 1}
}

func plainFunc[T program.Float](f program.Func) func([3]T) T {
	var kernels plain.Kernels[T]
	return func(x [3]T) T {
		y := []T{0}
		kernels.Map(f, program.Full, column(y), []plain.Matrix[T]{column(x[0:1]), column(x[1:2]), column(x[2:3])})
		return y[0]
	}
}

// each makes some operands equal and some zero, so that comparisons and choices go both ways.
func (c *call[T]) each(splats int, f func([3]T) T) {
	const rows = 3
	c.Count, c.Tail, c.Grow = [3]int{repeats, rows, depth}, c.lanes-1, 1
	for repeat := range repeats {
		for row := range rows {
			for n := range (depth+row*c.Grow)*c.lanes + c.Tail {
				vector, lane := n/c.lanes, n%c.lanes
				var x [3]T
				for k := range x {
					place := c.place(1+k, repeat, row, vector, lane*(1-splats>>k&1))
					if vector == 1 && k < 2 {
						c.give(place, 1)
					} else if vector == 2 && k == 0 {
						c.give(place, 0)
					}
					x[k] = c.want[place]
				}
				*c.at(0, repeat, row, vector, lane) = f(x)
			}
		}
	}
}

func (c *call[T]) strip(vectors int, weighted bool) {
	c.Count[0] = repeats
	for row := range repeats {
		for n := range vectors * c.lanes {
			x := *c.at(1, row, 0, 0, n)
			if weighted {
				x *= *c.at(2, row, 0, 0, 0)
			}
			*c.at(0, row, 0, 0, n) = x
		}
	}
}

func (c *call[T]) reduce(r program.Reduction, way int, across bool) {
	const rows = 4
	c.Count = [3]int{repeats, rows, depth}
	results, length := c.lanes, depth
	if across {
		c.Tail = c.lanes - 1
		results, length = 1, depth*c.lanes+c.Tail
	}
	var kernels plain.Kernels[T]
	for repeat := range repeats {
		for row := range rows {
			for result := range results {
				var a, b []T
				for n := range length {
					vector, lane := n, result
					if across {
						vector, lane = n/c.lanes, n%c.lanes
					}
					a, b = append(a, *c.at(1, repeat, row, vector, lane)), append(b, *c.at(2, repeat, row, vector, lane*(1-way)))
				}
				kernels.Reduce(r, column(c.want[c.place(0, repeat, row, 0, result):][:1]), []plain.Matrix[T]{column(a).T(), column(b).T()})
			}
		}
	}
}

// transfer moves one run, from a member's second number on, whose order in the group is reversed.
func (c *call[T]) transfer(length int, move func(group, member *T)) {
	table := []int32{int32(c.bytes(1))}
	for n := range c.lanes {
		table = append(table, int32(c.vectors(max(0, length-1-n))))
	}
	c.Count, c.Tail, c.Table = [3]int{repeats, 1}, length, &table[0]
	c.Operands[1].Stride[0] = c.bytes(length + 2)
	for member := range repeats * c.lanes {
		for n := range length {
			move(c.at(0, member/c.lanes, 0, 0, (length-1-n)*c.lanes+member%c.lanes), c.at(1, member, 0, 0, 1+n))
		}
	}
}

func (c *call[T]) check() {
	c.Count[0], c.Scalar = repeats, 1
	for group := range repeats {
		for lane := range c.lanes {
			if *c.at(0, group, 0, 0, lane) > 1 {
				c.failed[group] |= 1 << lane
			}
		}
	}
}

func (c *call[T]) transpose() {
	c.Count[0] = repeats
	c.Operands[0].Stride[1], c.Operands[1].Stride[1] = c.vectors(2), c.vectors(3)
	for block := range repeats {
		for i := range c.lanes {
			for j := range c.lanes {
				*c.at(0, block, i, 0, j) = *c.at(1, block, j, 0, i)
			}
		}
	}
}

func (c *call[T]) peak() {
	c.Count[0], c.Scalar = repeats, 3
	for lane := range c.lanes {
		*c.at(0, 0, 0, 0, lane) = abi.PeakSums * repeats * 3 * 3
	}
}
