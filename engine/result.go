package engine

import (
	"context"
	"slices"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Solution holds X = M⁻¹Y and the determinant of M, for each member.
type Solution[T Float] struct {
	X      Batch[T] // shaped like the right side
	LogDet Batch[T] // log|det M|
	Sign   Batch[T] // of det M; absent if M has to be positive definite
	Jitter Batch[T] // added to M's diagonal; absent without [WithJitter]
	Status []Status
	Path   Path // that the call took
	Redone int  // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (s *Solution[T]) Close() error { return run.Close(s.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (s Solution[T]) Clone() Solution[T] {
	run.Detach(&s.Status, s.outputs(nil))
	return s
}

func (s *Solution[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("x", &s.X), run.Out("logdet", &s.LogDet), run.Out("sign", &s.Sign), run.Out("jitter", &s.Jitter))
}

func (s *Solution[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if s != nil {
		call.Outputs, call.Status, call.Chosen, call.Redone = s.outputs(call.Outputs), &s.Status, &s.Path, &s.Redone
	}
	return call.Run(ctx, routes)
}

// A Result holds one matrix for each member.
type Result[T Float] struct {
	X      Batch[T]
	Status []Status
	Redone int // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (r *Result[T]) Close() error { return r.X.Close() }

// Clone returns a copy with memory of its own.
func (r Result[T]) Clone() Result[T] { return Result[T]{r.X.Clone(), slices.Clone(r.Status), r.Redone} }

// A factoring is one way to factor the matrix M that an operation's inputs describe.
type factoring func(*program.Builder) program.Factorization

// An estimator returns the condition number of that matrix.
type estimator func(*program.Builder) program.Value

func (estimate estimator) output(b *program.Builder) {
	condition.Output(b, func() program.Value { return estimate(b) })
}

func outputDeterminant(b *program.Builder, m program.Factorization) {
	b.Output("logdet", m.LogDet())
	b.Output("sign", m.Sign())
}

// solving returns the stages that solve for the input y, with each way to factor M in turn.
func solving(estimate estimator, factors ...factoring) []run.Stage {
	var stages []run.Stage
	for _, factor := range factors {
		stages = append(stages, func(b *program.Builder) {
			m := factor(b)
			b.Output("x", m.Solve(b.Matrix("y")))
			outputDeterminant(b, m)
			estimate.output(b)
		})
	}
	return stages
}
