package gp

// A model with neighbours is worked one member at a time. The host finds and gathers the neighbourhoods, and the
// engine solves a chunk of them as a batch. What they give is staged on the host. The caller's own call runs
// last: it checks the operands, and delivers the staged results under the engine's rules of ownership and failure.

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
)

// A localCall is a call of a model with neighbours.
type localCall[T engine.Float] struct {
	call    *run.Call[T]
	engine  *engine.Engine[T]
	model   Model[T] // on the host, like the next two
	data    Data[T]
	xTest   engine.Batch[T]
	members run.Layout

	names  []string // of the staged results
	staged map[string]engine.Batch[T]
	err    error // of staging
}

func newLocalCall[T engine.Float](ctx context.Context, e *engine.Engine[T], call *run.Call[T], m Model[T], data Data[T], xTest engine.Batch[T]) (*localCall[T], error) {
	if ctx == nil {
		call.Refuse("the context is nil")
	}
	if err := call.CheckInputs(); err != nil {
		return nil, err
	}
	c := &localCall[T]{call: call, engine: e, model: m, data: data, xTest: xTest, members: run.Layout{Count: 1, Shared: true}, staged: map[string]engine.Batch[T]{}}
	for _, operand := range []*engine.Batch[T]{
		&c.model.Variance, &c.model.Lengthscale, &c.model.Period, &c.model.Mean, &c.data.X, &c.data.Y, &c.data.Noise, &c.xTest,
	} {
		if !operand.IsAbsent() && !operand.IsShared() {
			c.members = run.Layout{Count: operand.Count()}
		}
		var err error
		if *operand, err = e.Download(*operand); err != nil {
			return nil, err
		}
	}
	if len(m.fixed) > 1 && len(m.fixed) != c.members.Count {
		return nil, run.BadOperand("the neighbours were fixed for %d members, but there are %d", len(m.fixed), c.members.Count)
	}
	return c, c.checkMemory()
}

// checkMemory allows for a copy of the readings, their innovations, and a tree for each factor.
func (c *localCall[T]) checkMemory() error {
	n, columns := c.data.X.Dims()
	factors, _ := c.model.Lengthscale.Dims()
	if need := float64(n) * float64(16*(columns+2)+48*factors*columns); n > math.MaxInt32 || !memory.Fits(int(min(need, math.MaxInt/2))) {
		return fmt.Errorf("the search among %d readings is %w", n, engine.ErrTooLarge)
	}
	return nil
}

// stage makes room on the host for results of one shape.
func (c *localCall[T]) stage(rows, cols int, names ...string) {
	for _, name := range names {
		layout := c.members
		layout.Rows, layout.Cols = rows, cols
		size := float64(layout.Count) * float64(rows*cols)
		if !memory.Fits(int(min(8*size, math.MaxInt/2))) {
			c.err = fmt.Errorf("a result of %d×%d×%d numbers is %w", layout.Count, rows, cols, engine.ErrTooLarge)
			return
		}
		c.names, c.staged[name] = append(c.names, name), engine.Batch[T](run.OnHost(make([]T, int(size)), layout))
	}
}

func regressLocally[T engine.Float](ctx context.Context, e *engine.Engine[T], call *run.Call[T], m Model[T], data Data[T], xTest engine.Batch[T]) error {
	c, err := newLocalCall(ctx, e, call, m, data, xTest)
	if err != nil {
		return err
	}
	n, _ := data.X.Dims()
	t, _ := xTest.Dims()
	evidence, leaveOut := !call.Settings.Has(skipEvidence), call.Settings.Has(wantLeaveOneOut)
	c.stage(t, 1, "mean", "variance")
	c.stage(1, 1, "observed")
	if evidence {
		c.stage(1, 1, "log_evidence")
	}
	if leaveOut {
		c.stage(n, 1, "loo_mean", "loo_variance")
	}
	if call.Settings.Jitter {
		c.stage(1, 1, "jitter")
	}
	if m.Basis > 0 {
		c.stage(m.Basis, 1, "coefficients")
		c.stage(m.Basis, m.Basis, "coefficient_cov")
	}
	return c.run(ctx, func(s *localSolver[T]) (err error) {
		if evidence || m.Basis > 0 {
			err = s.findEvidence(ctx)
		}
		if err == nil && leaveOut {
			err = s.leaveOut(ctx)
		}
		if err == nil {
			err = s.krige(ctx)
		}
		return err
	})
}

func differentiateLocally[T engine.Float](ctx context.Context, e *engine.Engine[T], call *run.Call[T], m Model[T], data Data[T]) error {
	c, err := newLocalCall(ctx, e, call, m, data, engine.Batch[T]{})
	if err != nil {
		return err
	}
	factors, dimensions := m.Lengthscale.Dims()
	c.stage(1, 1, "log_evidence", "noise", "added_noise")
	c.stage(len(m.Terms), 1, "variance")
	c.stage(factors, dimensions, "lengthscale")
	if periods, _ := m.Period.Dims(); periods > 0 {
		c.stage(periods, 1, "period")
	}
	call.Settings.Jitter = false // as for exact regression, whose gradient takes none
	return c.run(ctx, func(s *localSolver[T]) error {
		if m.Basis > 0 { // the slopes depend on the trend
			if err := s.findEvidence(ctx); err != nil {
				return err
			}
		}
		return s.findSlopes(ctx)
	})
}

// run solves each member, and then delivers the results.
func (c *localCall[T]) run(ctx context.Context, solve func(*localSolver[T]) error) error {
	if c.call.Settings.ConditionInto != nil {
		c.stage(1, 1, "condition")
	}
	if c.stage(1, 1, "status"); c.err != nil {
		return c.err
	}
	s, redone := newLocalSolver(c), 0
	for member := range c.members.Count {
		status := s.load(member)
		if status == engine.Solved {
			err := solve(s)
			if failed, ok := errors.AsType[*engine.BatchError](err); ok { // as its first neighbourhood to fail did
				status = failed.Failures[0].Status
			} else if err != nil {
				return err
			}
		}
		if s.result("status")[0] = T(status); s.redone {
			redone++
		}
	}
	reports := []*int{c.call.Redone, c.call.Settings.RedoneInto}
	err := c.deliver(ctx)
	for _, report := range reports {
		if report != nil {
			*report = redone
		}
	}
	return err
}

func (c *localCall[T]) deliver(ctx context.Context) error {
	for _, name := range c.names {
		c.call.Read(run.In("staged "+name, shape.Axes(name+" rows,"+name+" columns"), run.Unscreened, c.staged[name]))
	}
	return gaps.Run(ctx, c.call, func(run.Choices) []gaps.Route {
		return gaps.Methods(func(b *program.Builder, kind gaps.Kind) {
			// A reading that is nobody's neighbour must be sound too.
			r := c.model.form().readProcess(b).read(b.Matrix("Noise"), kind.Mask(b.Matrix("Y")))
			for _, v := range []program.Value{r.x, r.y, r.noise} {
				v.RequireFinite()
			}
			for status := engine.NotPositiveDefinite; status <= engine.Inaccurate; status++ {
				b.Matrix("staged status").Equal(b.Const(float64(status))).RequireAtMost(0, status)
			}
			for _, name := range c.names {
				switch staged := b.Matrix("staged " + name); name {
				case "status":
				case "loo_mean", "loo_variance", "condition":
					b.OutputUnchecked(name, staged)
				default:
					b.Output(name, staged)
				}
			}
		})
	})
}

// FixNeighbours finds each reading's nearest earlier ones, and keeps them in the model, in 4nm bytes. Its evidence
// and gradient then use those, whatever the hyperparameters become. That spares the search, and makes the evidence smooth, as
// an optimiser needs it to be. Later data must have the same length and gaps. What is found for one member serves any number.
// A member whose data are not finite, or whose lengthscales and periods are not positive, fails and gets none.
func (m *Model[T]) FixNeighbours(ctx context.Context, e *engine.Engine[T], data Data[T]) error {
	call, free := run.Begin(e, "gp-fix-neighbours"), *m
	data.describe(call)
	m.describe(call, data.X)
	free.fixed = nil
	c, err := newLocalCall(ctx, e, call, free, data, engine.Batch[T]{})
	if err != nil {
		return err
	}
	s, statuses := newLocalSolver(c), []engine.Status(nil)
	for member := 0; m.isLocal(&data) && member < c.members.Count; member++ {
		var sets conditioningSets
		if statuses = append(statuses, s.load(member)); statuses[member] == engine.Solved {
			if sets, err = s.conditioningSets(ctx); err != nil {
				return err
			}
		}
		free.fixed = append(free.fixed, sets)
	}
	*m = free
	return run.Failed(statuses)
}
