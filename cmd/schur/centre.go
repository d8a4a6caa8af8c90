package main

import (
	"math"
	"slices"

	"github.com/schur/schur/engine"
)

// narrowPoints passes the coordinates of a Gaussian process on to the engine. For float32 it first
// moves their origin into the data, since timestamps would otherwise round onto each other.
func narrowPoints[T engine.Float](c *call[T]) {
	var origins engine.Batch[float64]
	for name, points := range c.wide {
		same, isWide := any(points).(engine.Batch[T])
		if !isWide {
			if origins.IsAbsent() {
				origins = medians(c.wide["x"], c.in["y"])
			}
			same = centred[T](points, origins)
		}
		c.in[name] = same
	}
}

// medians returns, for each member of x, the median of each coordinate. It passes over the rows
// that y leaves unobserved, which may be padding, unless members that share x differ in them.
func medians[T engine.Float](x engine.Batch[float64], y engine.Batch[T]) engine.Batch[float64] {
	n, d := x.Dims()
	all, column := make([]float64, x.Count()*d), make([]float64, 0, n)
	for at := range all {
		member, k := at/d, at%d
		points, readings := x.At(member), y.At(member)
		column = column[:0]
		for i := range n {
			counts := x.Count() != y.Count() && !y.IsShared() || !math.IsNaN(float64(readings[i]))
			if coordinate := points[i*d+k]; counts && !math.IsNaN(coordinate-coordinate) {
				column = append(column, coordinate)
			}
		}
		if slices.Sort(column); len(column) > 0 {
			all[at] = column[len(column)/2]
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
