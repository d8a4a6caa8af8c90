package main

import (
	"maps"
	"math"
	"slices"

	"github.com/schur/schur/engine"
)

// narrowPoints passes the coordinates of a Gaussian process on to the engine. For float32 it first
// moves their origin into the data, since timestamps would otherwise round onto each other. It
// returns the members whose points are blurred even so.
func narrowPoints[T engine.Float](c *call[T]) (blurred []int) {
	if wide, same := any(c.wide).(map[string]engine.Batch[T]); same {
		maps.Copy(c.in, wide)
		return nil
	}
	x, y, count := c.wide["x"], c.in["y"], c.members()
	origins, worst := medians(x, y), make([]float64, count)
	for name, points := range c.wide {
		c.in[name] = centred[T](points, origins)
		n, d := points.Dims()
		for member := range count {
			exact, rounded, origin := points.At(member), c.in[name].At(member), origins.At(member)
			readings, lengthscales := y.At(member), c.in["lengthscale"].At(member)
			for i := range n * d {
				blur := math.Abs(exact[i]-origin[i%d]-float64(rounded[i])) / float64(lengthscales[i%d%len(lengthscales)])
				if blur > worst[member] && (name != "x" || !math.IsNaN(float64(readings[i/d]))) {
					worst[member] = blur
				}
			}
		}
	}
	for member, blur := range worst {
		if blur > mostBlur {
			blurred = append(blurred, member)
		}
	}
	return blurred
}

// mostBlur is the share of a lengthscale by which rounding may move a point. Correlations change by about as much.
const mostBlur = 0x1p-16

// medians returns, for each member of x, the median of each coordinate. It passes over the rows
// that no member observes, which may be padding.
func medians[T engine.Float](x engine.Batch[float64], y engine.Batch[T]) engine.Batch[float64] {
	n, d := x.Dims()
	all, column, observed := make([]float64, x.Count()*d), make([]float64, 0, n), make([]bool, n)
	for member := range x.Count() {
		readings := y.At(member)
		if x.IsShared() {
			readings = y.Data()
		}
		clear(observed)
		for i, reading := range readings {
			observed[i%n] = observed[i%n] || !math.IsNaN(float64(reading))
		}
		for k := range d {
			column = column[:0]
			for i := range n {
				if coordinate := x.At(member)[i*d+k]; observed[i] && !math.IsNaN(coordinate-coordinate) {
					column = append(column, coordinate)
				}
			}
			if slices.Sort(column); len(column) > 0 {
				all[member*d+k] = column[len(column)/2]
			}
		}
	}
	if x.IsShared() {
		return engine.SharedVector(all)
	}
	return engine.Vectors(all, x.Count(), d)
}

// centred returns each member's points less its origin.
func centred[T engine.Float](points, origins engine.Batch[float64]) engine.Batch[T] {
	n, d := points.Dims()
	count := points.Count()
	if points.IsShared() {
		count = origins.Count()
	}
	moved := make([]T, 0, count*n*d)
	for member := range count {
		origin := origins.At(member)
		for i, coordinate := range points.At(member) {
			moved = append(moved, T(coordinate-origin[i%d]))
		}
	}
	if points.IsShared() && origins.IsShared() {
		return engine.SharedMatrix(moved, n, d)
	}
	return engine.Matrices(moved, count, n, d)
}
