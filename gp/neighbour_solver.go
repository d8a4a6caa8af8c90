package gp

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/neighbours"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/threads"
)

// How many numbers are gathered for one call: few enough to stay in cache, or enough to fill a device.
// Neither depends on the threads, so neither do the results.
const hostChunk, deviceChunk = 1 << 18, 1 << 23

// A localSolver works through the neighbourhoods of one member after another.
type localSolver[T engine.Float] struct {
	*localCall[T]
	chunkNumbers int
	searchers    []searcher[T] // one for each thread

	member   int
	own      Model[T] // the member's hyperparameters, as shared operands
	observed []int32  // the rows that are no gaps
	table    []T      // for each of those its x, y and noise
	metrics  []metric
	trees    []*neighbours.Tree // nil until they are needed
	redone   bool

	innovations    []T // a row for each reading, as sumInnovations takes them
	root, estimate engine.Batch[T]

	x, y, noise []T // of a chunk of neighbourhoods
	outputs     []run.Output[T]
	status      []engine.Status
}

func newLocalSolver[T engine.Float](c *localCall[T]) *localSolver[T] {
	s, threads := &localSolver[T]{localCall: c, chunkNumbers: hostChunk}, runtime.GOMAXPROCS(0)
	switch backend := c.call.Runner().Backend().(type) {
	case run.Device:
		s.chunkNumbers = deviceChunk
	case run.Threaded:
		threads = backend.Threads()
	}
	s.searchers = make([]searcher[T], threads)
	for _, name := range slices.Concat(slopeNames, []string{"innovations", "mean", "loo_mean", "loo_variance", "jitter"}) {
		s.outputs = append(s.outputs, run.Out(name, new(engine.Batch[T])))
	}
	if c.call.Settings.ConditionInto != nil {
		s.outputs = append(s.outputs, run.Out("condition", new(engine.Batch[T])))
	}
	return s
}

var slopeNames = []string{"variance", "lengthscale", "period", "noise", "added_noise"}

// result returns the member's part of a staged result, or nil if that is not wanted.
func (s *localSolver[T]) result(name string) []T { return s.staged[name].At(s.member) }

// solved returns an output of the last chunk, or nil if its program has none such.
func (s *localSolver[T]) solved(name string) []T {
	if i := slices.IndexFunc(s.outputs, func(out run.Output[T]) bool { return out.Name == name }); i >= 0 {
		return s.outputs[i].Batch.Host()
	}
	return nil
}

func (s *localSolver[T]) columns() int {
	_, columns := s.data.X.Dims()
	return columns
}

func (s *localSolver[T]) reading(i int) []T { return s.table[i*(s.columns()+2):][:s.columns()+2] }

// load turns to a member. It fails one that has no distances.
func (s *localSolver[T]) load(member int) engine.Status {
	s.member, s.own, s.observed, s.table, s.trees, s.redone = member, s.model, s.observed[:0], s.table[:0], nil, false
	s.root, s.estimate = engine.Batch[T]{}, engine.Batch[T]{}
	for _, b := range []*engine.Batch[T]{&s.own.Variance, &s.own.Lengthscale, &s.own.Period, &s.own.Mean} {
		if rows, cols := b.Dims(); !b.IsAbsent() {
			*b = engine.SharedMatrix(b.At(member), rows, cols)
		}
	}
	x, y, noise, columns := s.data.X.At(member), s.data.Y.At(member), s.data.Noise.At(member), s.columns()
	s.observed, s.table = slices.Grow(s.observed, len(y)), slices.Grow(s.table, len(y)*(columns+2))
	for row := range y {
		if !math.IsNaN(float64(y[row])) {
			s.observed = append(s.observed, int32(row))
			s.table = append(append(s.table, x[row*columns:][:columns]...), y[row], noise[min(row, len(noise)-1)])
		}
	}
	copy(s.result("observed"), []T{T(len(s.observed))})
	if slices.ContainsFunc(s.table, func(x T) bool { return !isFinite(x) }) {
		return engine.NotFinite
	}
	var ok bool
	if s.metrics, ok = s.own.metrics(columns - s.model.Basis); !ok {
		return engine.NotPositiveDefinite
	}
	return engine.Solved
}

// prepareSearch gives the searchers a tree for each term.
func (s *localSolver[T]) prepareSearch() {
	for t := len(s.trees); t < len(s.metrics); t++ {
		features := make([]float64, 0, len(s.observed)*len(s.metrics[t].weights))
		for i := range s.observed {
			features = appendFeatures(features, &s.metrics[t], s.reading(i))
		}
		s.trees = append(s.trees, neighbours.NewTree(features, s.metrics[t].weights))
	}
	for i := range s.searchers {
		s.searchers[i].metrics, s.searchers[i].trees = s.metrics, s.trees
	}
}

// each calls do for first, …, end − 1, on the engine's threads.
func (s *localSolver[T]) each(first, end int, do func(_ *searcher[T], i int)) {
	const share = 64
	var taken atomic.Int64
	work := func(by *searcher[T]) {
		for {
			from := first + int(taken.Add(share)) - share
			if from >= end {
				return
			}
			for i := from; i < min(from+share, end); i++ {
				do(by, i)
			}
		}
	}
	threads.Run(min(len(s.searchers), (end-first)/share), func(thread int) { work(&s.searchers[thread]) })
}

// A pass is one program, run on a neighbourhood for each reading or for each test point.
type pass[T engine.Float] struct {
	name       string
	method     func(form) gaps.Method
	testPoints []T                                 // nil if it is for the readings, each of which comes last in its own neighbourhood
	find       func(_ *searcher[T], i int) []int32 // the neighbours
	collect    func(first, end int)                // takes the outputs of a chunk
}

func (s *localSolver[T]) sweep(ctx context.Context, p pass[T]) error {
	count, size, columns := len(s.observed), s.model.Neighbours+1, s.columns()
	if p.testPoints != nil {
		count, size = len(p.testPoints)/columns, s.model.Neighbours
	}
	chunk := min(count, max(1, s.chunkNumbers/(size*(columns+2))))
	s.x, s.y, s.noise = resized(s.x, chunk*size*columns), resized(s.y, chunk*size), resized(s.noise, chunk*size)
	for first := 0; first < count; first += chunk {
		end := min(first+chunk, count)
		s.each(first, end, func(by *searcher[T], i int) {
			at := (i - first) * size
			if s.gather(at, s.model.Neighbours, p.find(by, i)); p.testPoints == nil {
				s.gather(at+size-1, 1, []int32{int32(i)})
			}
		})
		if err := s.solve(ctx, p, first, end-first, size); err != nil {
			return err
		}
		p.collect(first, end)
		for _, name := range []string{"jitter", "condition"} {
			if greatest := s.result(name); greatest != nil {
				greatest[0] = max(greatest[0], slices.Max(s.solved(name)))
			}
		}
	}
	return nil
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// gather fills some rows of the chunk with readings, and with gaps if there are too few.
func (s *localSolver[T]) gather(at, rows int, readings []int32) {
	columns := s.columns()
	x, y, noise := s.x[at*columns:][:rows*columns], s.y[at:][:rows], s.noise[at:][:rows]
	for row, i := range readings {
		from := s.table[int(i)*(columns+2):][:columns+2]
		for k, coordinate := range from[:columns] {
			x[row*columns+k] = coordinate
		}
		y[row], noise[row] = from[columns], from[columns+1]
	}
	for row := len(readings); row < rows; row++ {
		y[row] = T(math.NaN())
	}
}

// begin starts a call on the member's behalf. Of the caller's options, only jitter is meant for it.
func (s *localSolver[T]) begin(name string) *run.Call[T] {
	call := run.Begin(s.engine, name)
	call.Settings = run.Settings{Choices: run.Choices{Jitter: s.call.Settings.Jitter}}
	call.Status = &s.status
	return call
}

func (s *localSolver[T]) solve(ctx context.Context, p pass[T], first, count, size int) error {
	call, columns, redone := s.begin(p.name), s.columns(), 0
	data := Data[T]{
		X: engine.Matrices(s.x[:count*size*columns], count, size, columns), Y: engine.Vectors(s.y[:count*size], count, size),
		Noise: engine.Vectors(s.noise[:count*size], count, size),
	}
	if noise := s.data.Noise.At(s.member); len(noise) == 1 {
		data.Noise = engine.SharedVector(noise)
	}
	data.describe(call)
	s.own.describe(call, data.X)
	call.Read(run.In("root", "p,p", run.Optional|run.Triangular, s.root), run.In("estimate", "p", run.Optional, s.estimate))
	if p.testPoints != nil {
		call.Read(testPoints(engine.Matrices(p.testPoints[first*columns:][:count*columns], count, 1, columns)))
	}
	call.Write(s.outputs...)
	call.Redone = &redone
	err := gaps.Run(ctx, call, func(run.Choices) []gaps.Route { return gaps.Methods(p.method(s.own.form())) })
	s.redone = s.redone || redone > 0
	return err
}

func (s *localSolver[T]) nearestEarlier(by *searcher[T], i int) []int32 {
	return by.nearest(s.reading(i), s.model.Neighbours, i, -1)
}

// conditioningSets finds what FixNeighbours keeps.
func (s *localSolver[T]) conditioningSets(ctx context.Context) (conditioningSets, error) {
	const betweenChecks = 1 << 14 // of the context
	sets, n := conditioningSets{observed: slices.Clone(s.observed), width: s.model.Neighbours}, len(s.observed)
	if !memory.Fits(int(min(4*float64(n)*float64(sets.width), math.MaxInt/2))) {
		return sets, fmt.Errorf("a list of %d×%d neighbours is %w", n, sets.width, engine.ErrTooLarge)
	}
	sets.indices = make([]int32, n*sets.width)
	s.prepareSearch()
	for first := 0; first < n && ctx.Err() == nil; first += betweenChecks {
		s.each(first, min(first+betweenChecks, n), func(by *searcher[T], i int) { copy(sets.of(i), s.nearestEarlier(by, i)) })
	}
	return sets, ctx.Err()
}
