package gp

import (
	"context"
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/run"
)

// krige predicts each test point from its nearest readings.
func (s *localSolver[T]) krige(ctx context.Context) error {
	xTest, columns := s.xTest.At(s.member), s.columns()
	if len(xTest) == 0 {
		return nil
	}
	s.prepareSearch()
	order, points := s.searchers[0].byLocality(xTest, columns), make([]T, 0, len(xTest))
	for _, i := range order {
		points = append(points, xTest[i*columns:][:columns]...)
	}
	means, variances := s.result("mean"), s.result("variance")
	return s.sweep(ctx, pass[T]{
		name: "gp-krige", method: func(f form) gaps.Method { return f.krige }, testPoints: points,
		find: func(by *searcher[T], i int) []int32 {
			return by.nearest(points[i*columns:], s.model.Neighbours, len(s.observed), -1)
		},
		collect: func(first, end int) {
			mean, variance := s.solved("mean"), s.solved("variance")
			for i, row := range order[first:end] {
				means[row], variances[row] = mean[i], variance[i]
			}
		},
	})
}

// leaveOut predicts each reading from its nearest others.
func (s *localSolver[T]) leaveOut(ctx context.Context) error {
	means, variances := s.result("loo_mean"), s.result("loo_variance")
	for row := range means {
		means[row], variances[row] = T(math.NaN()), T(math.NaN())
	}
	s.prepareSearch()
	return s.sweep(ctx, pass[T]{
		name: "gp-leave-out-last", method: func(f form) gaps.Method { return f.leaveOutLast },
		find: func(by *searcher[T], i int) []int32 {
			return by.nearest(s.reading(i), s.model.Neighbours, len(s.observed), i)
		},
		collect: func(first, end int) {
			mean, variance := s.solved("loo_mean"), s.solved("loo_variance")
			for i, row := range s.observed[first:end] {
				means[row], variances[row] = mean[i], variance[i]
			}
		},
	})
}

// findEvidence finds Vecchia's evidence, and the trend.
func (s *localSolver[T]) findEvidence(ctx context.Context) error {
	return s.innovate(ctx, "gp-innovate", func(f form) gaps.Method { return f.innovate }, func() {})
}

// findSlopes finds the evidence and its gradient, which it sums in float64. Any trend must be known.
func (s *localSolver[T]) findSlopes(ctx context.Context) error {
	sums := make([][]float64, len(slopeNames))
	for i, name := range slopeNames {
		sums[i] = make([]float64, len(s.result(name)))
	}
	err := s.innovate(ctx, "gp-innovate-slopes", func(f form) gaps.Method { return f.innovateWithSlopes }, func() {
		for i, name := range slopeNames {
			for j, part := range s.solved(name) {
				sums[i][j%len(sums[i])] += float64(part)
			}
		}
	})
	for i, name := range slopeNames {
		for j, total := range sums[i] {
			s.result(name)[j] = T(total)
		}
	}
	return err
}

// innovate runs a program that conditions each reading on its nearest earlier ones, and sums their innovations.
func (s *localSolver[T]) innovate(ctx context.Context, name string, method func(form) gaps.Method, collectMore func()) error {
	find := s.nearestEarlier
	if fixed := s.model.fixed; fixed == nil {
		s.prepareSearch()
	} else {
		sets := &fixed[min(s.member, len(fixed)-1)]
		if sets.width != s.model.Neighbours || !slices.Equal(sets.observed, s.observed) {
			return run.BadOperand("the neighbours were fixed for another number of them, or for data with another length or other gaps")
		}
		find = func(_ *searcher[T], i int) []int32 { return sets.of(i) }
	}
	// The rows are as many as the data's, gaps or no, so that one plan serves every member.
	n, _ := s.data.X.Dims()
	width := 2 + s.model.Basis
	s.innovations = resized(s.innovations, n*width)
	clear(s.innovations)
	for row := len(s.observed); row < n; row++ {
		s.innovations[row*width] = 1
	}
	err := s.sweep(ctx, pass[T]{name: name, method: method, find: find, collect: func(first, _ int) {
		copy(s.innovations[first*width:], s.solved("innovations"))
		collectMore()
	}})
	if err != nil {
		return err
	}
	return s.sumInnovations(ctx, engine.SharedMatrix(s.innovations, n, width))
}

func (s *localSolver[T]) sumInnovations(ctx context.Context, innovations engine.Batch[T]) error {
	call := s.begin("gp-sum-innovations")
	call.Read(run.In("innovations", "n,width", run.Required, innovations), run.In("observed", "", run.Required, engine.SharedScalar(T(len(s.observed)))))
	s.own.describe(call, s.data.X)
	var summary Summary[T]
	results := summary.outputs(nil)
	call.Write(append(results, run.Out("root", &s.root), run.Out("estimate", &s.estimate))...)
	err := call.Run(ctx, func(run.Choices) []run.Route { return run.Stages(s.own.form().sumInnovations) })
	for _, out := range results {
		copy(s.result(out.Name), out.Batch.Host())
	}
	return err
}
