package gaps

import (
	"context"
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Method writes a program for one kind of gaps and one amount of jitter.
type Method func(*program.Builder, Kind, run.Rung)

// A Route is a fast method and the careful ones behind it.
type Route struct {
	Path    run.Path
	Methods []Method
}

// Methods returns the routes of an operation that has only one.
func Methods(methods ...Method) []Route { return []Route{{run.Dense, methods}} }

// A Call is a [run.Call] without routes or a screen. Its observations, if it has any, are
// the input "y" or "series".
type Call[T program.Float] struct {
	run.Call[T]
	Routes []Route
	// Owned names the inputs with a row (and, if symmetric, a column) for each observation.
	// What they hold for a gap is ignored.
	Owned []string
}

type variant struct {
	kind Kind
	rest any
}

// Run performs the call.
func (c Call[T]) Run(ctx context.Context, r *run.Runner[T]) error {
	call, kinds := c.Call, []Kind{Own}
	if i := slices.IndexFunc(c.Inputs, func(in run.Input[T]) bool { return isObservations(in.Name) }); i >= 0 {
		kind, pattern, err := guess(r, c.Inputs[i].Batch)
		if err != nil {
			return err
		}
		call.Inputs = append(slices.Clip(c.Inputs), run.In("pattern", c.Inputs[i].Shape, run.Optional, pattern))
		call.Variant, call.Screen = variant{kind, c.Variant}, c.screen
		kinds = slices.Compact([]Kind{kind, Own})
	}
	for _, route := range c.Routes {
		call.Routes = append(call.Routes, run.Route{Path: route.Path, Stages: stages(route.Methods, kinds, run.Ladder[T](c.Settings.Jitter))})
	}
	return r.Run(ctx, &call)
}

func isObservations(input string) bool { return input == "y" || input == "series" }

// stages tries every method with the guessed kind before any with the member's own, so
// that a shared covariance stays shared in the careful ones. Only the last gets jitter.
func stages(methods []Method, kinds []Kind, ladder []run.Rung) []run.Stage {
	var all []run.Stage
	for _, rung := range ladder {
		for _, kind := range kinds {
			for _, method := range methods {
				all = append(all, func(b *program.Builder) { method(b, kind, rung) })
			}
		}
		methods = methods[len(methods)-1:]
	}
	return all
}

// screen requires whatever counts to be finite.
func (c Call[T]) screen(b *program.Builder) {
	for _, in := range c.Inputs {
		if !in.Batch.Present() {
			continue
		}
		mask := Complete(b, 1)
		if slices.Contains(c.Owned, in.Name) {
			mask = Ever(b)
		}
		switch {
		case isObservations(in.Name):
			Of(b.Matrix(in.Name)).Keep(b.Matrix(in.Name)).RequireFinite()
		case in.Traits&run.Triangle != 0:
			mask.Block(b.Symmetric(in.Name)).Full().RequireFinite()
		default:
			mask.Keep(b.Matrix(in.Name)).RequireFinite()
		}
	}
}
