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
	return runGuessing(ctx, call, routes, false)
}

// RunHopefully is Run for a call in which a member with gaps of its own costs many times more
// than one without. If most have none, the others are redone, and so do not slow them all.
func RunHopefully[T program.Float](ctx context.Context, call *run.Call[T], routes Routes) error {
	return runGuessing(ctx, call, routes, true)
}

func runGuessing[T program.Float](ctx context.Context, call *run.Call[T], routes Routes, hopeful bool) error {
	kind := Own
	for i := range call.Inputs {
		if y := &call.Inputs[i]; y.Is(run.Observations) {
			guessed, pattern, err := guess(call.Runner(), y.Batch, hopeful)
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
