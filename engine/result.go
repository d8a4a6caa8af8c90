package engine

import (
	"context"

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
}

// Close releases whatever lives on a device.
func (s *Solution[T]) Close() error { return closeAll(s.X, s.LogDet, s.Sign, s.Jitter) }

func (s *Solution[T]) compute(ctx context.Context, e *Engine[T], call run.Call[T]) error {
	if s == nil {
		return errNoResult
	}
	call.Outputs = []run.Output[T]{into("x", &s.X), into("logdet", &s.LogDet), into("sign", &s.Sign), into("jitter", &s.Jitter)}
	call.Status, call.Chosen = &s.Status, &s.Path
	return e.runner().Run(ctx, &call)
}

// A Result holds one matrix for each member.
type Result[T Float] struct {
	X      Batch[T]
	Status []Status
}

// Close releases whatever lives on a device.
func (r *Result[T]) Close() error { return r.X.Close() }

func (r *Result[T]) compute(ctx context.Context, e *Engine[T], call run.Call[T]) error {
	if r == nil {
		return errNoResult
	}
	call.Outputs, call.Status = []run.Output[T]{into("x", &r.X)}, &r.Status
	return e.runner().Run(ctx, &call)
}

// A factorization is a square matrix M in a form that is cheap to use.
type factorization interface {
	Solve(y program.Value) program.Value
	LogDet() program.Value
	Sign() program.Value
}

func outputDeterminant(b *program.Builder, m factorization) {
	b.Output("logdet", m.LogDet())
	b.Output("sign", m.Sign())
}

// solving returns the stages that solve for the input y, with each way to factor M in turn.
func solving(factors ...func(*program.Builder) factorization) []run.Stage {
	var stages []run.Stage
	for _, factor := range factors {
		stages = append(stages, func(b *program.Builder) {
			m := factor(b)
			b.Output("x", m.Solve(b.Matrix("y")))
			outputDeterminant(b, m)
		})
	}
	return stages
}
