package gaussian

import (
	"context"
	"fmt"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Marginal finds the distribution of the listed entries of x, in the order of the list.
// A member in which one has a negative variance fails with [engine.NotPositiveDefinite].
func Marginal[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], x Normal[T], keep []int) error {
	inputs, _, err := x.split(keep)
	if err != nil {
		return err
	}
	return out.compute(ctx, e, run.Call[T]{
		Name: "marginal", Variant: fmt.Sprint(keep), Inputs: inputs,
		Routes: run.Stages(func(b *program.Builder) {
			kept := readMoments(b).marginal(keep)
			posterior.RequireVariances(kept.cov.Diagonal())
			kept.output()
		}),
	})
}

// ConditionOn is [Condition] for a caller who lists the observed entries. It takes Cov, and in
// y one value for each index, and returns only the other entries, in their order in x. With
// p listed and q others, that takes p³/3 + p²q + pq² operations. A value that is NaN is
// not observed, but its entry is still left out.
func ConditionOn[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], x Normal[T], indices []int, y engine.Batch[T], options ...engine.Option) error {
	values := operand.In("y", "p", run.Required, y)
	inputs, others, err := x.split(indices, values)
	if err != nil {
		return err
	}
	if p, _ := y.Dims(); p != len(indices) {
		return run.BadOperand("y has length %d, but there are %d indices", p, len(indices))
	}
	return out.compute(ctx, e, gaps.Call[T]{
		Call: run.Call[T]{Name: "condition-on", Variant: fmt.Sprint(indices), Inputs: inputs, Settings: run.Apply(options)},
		Routes: gaps.Methods(func(b *program.Builder, kind gaps.Kind, rung run.Rung) {
			x, mask := readMoments(b), kind.Mask(b)
			cross := mask.Keep(submatrix(x.cov, indices, others))
			post := given(x.marginal(indices), cross, x.marginal(others), b.Matrix("y"), mask, rung)
			post.output()
			outputEvidence(post.logEvidence, mask.Count())
		}),
	})
}

// split checks the inputs and a list of distinct entries, and returns those not listed.
func (n Normal[T]) split(indices []int, more ...run.Input[T]) (inputs []run.Input[T], others []int, err error) {
	if inputs, err = n.inputs(covariance); err != nil {
		return nil, nil, err
	}
	inputs = append(inputs, more...)
	if _, err := run.Measure(inputs); err != nil {
		return nil, nil, err
	}
	length, _ := n.Mean.Dims()
	listed := make([]bool, length)
	for _, i := range indices {
		if i < 0 || i >= length {
			return nil, nil, run.BadOperand("index %d is out of range: mean has length %d, and indices start at 0", i, length)
		}
		if listed[i] {
			return nil, nil, run.BadOperand("index %d is listed twice", i)
		}
		listed[i] = true
	}
	for i := range length {
		if !listed[i] {
			others = append(others, i)
		}
	}
	return inputs, others, nil
}

func (m moments) marginal(indices []int) moments {
	return moments{pick(m.mean, indices), submatrix(m.cov, indices, indices).AsSymmetric()}
}

func submatrix(s program.Symmetric, rows, cols []int) program.Value {
	return pick(pick(s.Full(), cols).T(), rows)
}

// pick returns the listed rows, with one copy for each run of consecutive ones.
func pick(v program.Value, rows []int) program.Value {
	picked := v.Builder().Blank(len(rows), v.Width())
	for from, to := 0, 1; from < len(rows); to++ {
		if to == len(rows) || rows[to] != rows[to-1]+1 {
			picked.Rows(program.Range(from, to)).Set(v.Rows(program.Range(rows[from], rows[to-1]+1)))
			from = to
		}
	}
	return picked
}
