package gaps

import (
	"context"
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Method writes a program for one kind of gaps.
type Method func(*program.Builder, Kind)

// A Route is a fast method and the careful ones behind it.
type Route struct {
	Path    run.Path
	Methods []Method
}

// Methods returns the routes of an operation that has only one.
func Methods(methods ...Method) []Route { return []Route{{run.Dense, methods}} }

// Routes is [run.Routes] for methods.
type Routes func(run.Choices) []Route

// Run performs a call, of whose inputs one has the trait [run.Observations].
func Run[T program.Float](ctx context.Context, call *run.Call[T], routes Routes) error {
	kind := Own
	for i := range call.Inputs {
		if y := &call.Inputs[i]; y.Is(run.Observations) {
			guessed, pattern, err := guess(call.Runner(), y.Batch, sharesModel(call.Inputs))
			if err != nil {
				return err
			}
			kind, call.Screen = guessed, screens[guessed]
			call.Read(run.In("pattern", y.Shape, run.Optional|run.Unscreened, pattern))
			call.Vary(int(kind))
			break
		}
	}
	return call.Run(ctx, func(c run.Choices) (staged []run.Route) {
		for _, route := range routes(c) {
			staged = append(staged, route.staged(kind))
		}
		return staged
	})
}

// sharesModel reports whether the members differ in their observations alone. Then one with gaps of its own
// costs many times more than one without, since it cannot share their factorizations.
func sharesModel[T program.Float](inputs []run.Input[T]) bool {
	for i := range inputs {
		if in := &inputs[i]; in.Batch.Present() && !in.Batch.Layout().Shared && !in.Is(run.Observations) && !in.Is(run.Stacked) {
			return false
		}
	}
	return true
}

// staged tries every method with the guessed kind before any with the member's own, so that a shared
// covariance stays shared in the careful ones. Only the last method gets jitter.
func (r Route) staged(guessed Kind) run.Route {
	staged := run.Route{Path: r.Path, Resume: len(r.Methods)}
	for _, kind := range slices.Compact([]Kind{guessed, Own}) {
		for _, method := range r.Methods {
			staged.Stages = append(staged.Stages, func(b *program.Builder) { method(b, kind) })
		}
		staged.Retried = append(staged.Retried, len(staged.Stages)-1)
	}
	return staged
}
