package main

import (
	"fmt"

	"github.com/schur/schur/cpu/internal/abi"
)

// stripKernels writes the kernels that pack. Their rows are too short for Map's inner loop.
func (g *generator) stripKernels() {
	for vectors := 1; vectors <= g.rows[abi.Splat]; vectors++ {
		g.kernel(fmt.Sprint("Strip", vectors), fmt.Sprint("Strip ", vectors-1), func() { g.strip(vectors, 2) })
		g.kernel(fmt.Sprint("WeightedStrip", vectors), fmt.Sprint("WeightedStrip ", vectors-1), func() { g.strip(vectors, 3) })
	}
}

func (g *generator) strip(vectors, operands int) {
	g.startPrefetching()
	c := make(cursors, operands)
	for i := range c {
		c[i] = g.address(i)
	}
	g.repeat(g.word(g.count(0)), func() {
		row := loadEach(vectors, func(i int) vec { return g.load(at(c[1], i*g.width)) })
		if operands == 3 {
			weight := g.splat(at(c[2], 0))
			for _, x := range row {
				g.scale(x, weight)
			}
		}
		for i, x := range row {
			g.store(at(c[0], i*g.width), x)
		}
		g.advance(c, 0, 0)
		g.prefetchBeside(quickOps * vectors)
	})
}
