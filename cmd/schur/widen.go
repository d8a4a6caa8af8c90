package main

import (
	"context"
	"errors"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/run"
)

// redoInFloat64 computes some members of the chunk again, from the wide operands as they were read,
// and puts their results in place.
func (c *call[T]) redoInFloat64(ctx context.Context, bind binder[float64], members []int) error {
	wide := newCall(c.problem, engine.New[float64]((*run.Runner[T])(c.engine).Backend())) // which c's engine closes
	if err := errors.Join(widen(wide.in, c.in, members), widen(wide.in, c.wide, members)); err != nil {
		return err
	}
	if err := bind(wide)(ctx); !run.Completed(err) {
		return err
	}
	results := c.results()
	for i, member := range members {
		(*c.status)[member] = (*wide.status)[i]
		for _, r := range results {
			to := c.result(r.name).At(member)
			for j, value := range wide.result(r.name).At(i) {
				to[j] = T(value)
			}
		}
	}
	return nil
}

// widen copies some members of each operand.
func widen[T engine.Float](to map[string]engine.Batch[float64], from map[string]engine.Batch[T], members []int) error {
	for name, operand := range from {
		rows, cols := operand.Dims()
		if !memory.Fits(8 * min(len(members), operand.Count()) * rows * cols) {
			return refuse("a float64 copy of %s, which some members need, is too large for memory", name)
		}
		to[name] = widened(operand, members)
	}
	return nil
}

// widened returns some members of a batch in float64.
func widened[T engine.Float](b engine.Batch[T], members []int) engine.Batch[float64] {
	if b.IsShared() {
		members = members[:1]
	}
	rows, cols := b.Dims()
	values := make([]float64, 0, len(members)*rows*cols)
	for _, member := range members {
		for _, value := range b.At(member) {
			values = append(values, float64(value))
		}
	}
	if b.IsShared() {
		return engine.SharedMatrix(values, rows, cols)
	}
	return engine.Matrices(values, len(members), rows, cols)
}
