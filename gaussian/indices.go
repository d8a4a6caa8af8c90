package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Marginal finds the distribution of the listed entries of x, in the order of the list.
// A member in which one has a negative variance fails with [engine.NotPositiveDefinite].
func Marginal[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], x Normal[T], keep []int) error {
	call := run.Begin(e, "marginal")
	x.describeListed(call, keep)
	return out.compute(ctx, call, func(c run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			kept := readMoments(b).marginal(keep)
			posterior.RequireVariances(kept.cov.Diagonal())
			checkCovariances(c, kept.cov)
			kept.output()
		})
	})
}

// ConditionOn is [Condition] for a caller who lists the observed entries. It takes Cov, and in
// y one value for each index, and returns only the other entries, in their order in x. With
// p listed and q others, that takes p³/3 + p²q + pq² operations. A value that is NaN is
// not observed, but its entry is still left out.
func ConditionOn[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], x Normal[T], indices []int, y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "condition-on", options)
	listed := x.describeListed(call, indices)
	call.Read(run.In("y", "p", run.Observations, y))
	if p, _ := y.Dims(); p != len(indices) {
		call.Refuse("y has length %d, but there are %d indices", p, len(indices))
	}
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		var others []int
		for i := range listed {
			if !listed[i] {
				others = append(others, i)
			}
		}
		return gaps.Methods(conditioningOn(indices, others, c))
	})
}

func conditioningOn(indices, others []int, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		x, y := readMoments(b), b.Matrix("y")
		observed, rest, mask := x.marginal(indices), x.marginal(others), kind.Mask(y)
		observed.cov = jittered(observed.cov, mask)
		cross := mask.Keep(submatrix(x.cov, indices, others))
		checkCovariances(c, program.Blocks(mask.Block(observed.cov).Full(), cross, cross.T(), rest.cov.Full()).AsSymmetric())
		post := given(observed, cross, rest, y, mask)
		post.output()
		outputEvidence(post.logEvidence, mask.Count())
	}
}

// describeListed adds n and a list of its distinct entries to the call, and returns which are listed.
func (n *Normal[T]) describeListed(call *run.Call[T], indices []int) []bool {
	n.describe(call, covariance)
	call.Vary(indices...)
	if call.CheckInputs() != nil { // then the length may be anything
		return nil
	}
	length, _ := n.Mean.Dims()
	listed := make([]bool, length)
	for _, i := range indices {
		switch {
		case i < 0 || i >= length:
			call.Refuse("index %d is out of range: the mean has length %d, and indices start at 0", i, length)
		case listed[i]:
			call.Refuse("index %d is listed twice", i)
		default:
			listed[i] = true
		}
	}
	return listed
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
