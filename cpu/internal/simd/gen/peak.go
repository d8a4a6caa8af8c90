package main

import "github.com/schur/schur/cpu/internal/abi"

func (g *generator) peakKernel() {
	g.kernel("Peak", "Peak", func() {
		x, sums := g.scalar(), make([]vec, abi.PeakSums)
		for i := range sums {
			sums[i] = g.zero()
		}
		g.repeat(g.word(g.count(0)), func() {
			for _, sum := range sums {
				g.addProduct(sum, x, x)
			}
		})
		total := g.zero()
		for _, sum := range sums {
			total = g.add(total, sum)
		}
		g.store(at(g.address(0), 0), total)
	})
}
