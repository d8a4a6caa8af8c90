package main

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// pathsBench holds the flags of the headline benchmark.
type pathsBench struct {
	backend, precision string
	threads            positive
	n, m               []int
	batches            []string
	limit              time.Duration
}

func newPathsBench() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [woodbury | regression | gp]...",
		Short: "Time the O(n³) path beside the O(nm²) one",
		Long: `Time the O(n³) path beside the O(nm²) one, on random problems: a dense solve against Woodbury's
identity, regression in function space against weight space, and an exact Gaussian process
against one with inducing points. Every timed answer is checked.`,
		Example: `  schur bench
  schur bench woodbury --m 64 --batch 1,1000 --report crossover
  schur bench throughput solve gp:128x32`,
	}
	b := &pathsBench{backend: "cpu", precision: "float64"}
	defineChoice(cmd, &b.backend, "backend", "where to compute", benchBackends...)
	defineChoice(cmd, &b.precision, "precision", "arithmetic", precisions...)
	cmd.Flags().Var(&b.threads, "threads", "use at most N CPU threads (default all)")
	cmd.Flags().IntSliceVar(&b.n, "n", []int{4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 8192, 32768}, "orders")
	cmd.Flags().IntSliceVar(&b.m, "m", []int{8, 32}, "ranks")
	cmd.Flags().StringSliceVar(&b.batches, "batch", []string{"1", "full"}, "members in a call; a full batch overflows the cache")
	cmd.Flags().DurationVar(&b.limit, "limit", time.Second/2, "skip the sizes at which a call would take longer")
	return benchmark(cmd, b.plan)
}

func (b *pathsBench) plan(names []string, r *bench.Report) (measuring, error) {
	var known []string
	for _, rivalry := range bench.Rivalries {
		known = append(known, rivalry.Name)
	}
	batches, err := b.batchSizes()
	if err = cmp.Or(requireAmong("the problem", names, known), requirePositive("--n", b.n), requirePositive("--m", b.m), err); err != nil {
		return nil, err
	}
	setup, err := newSetup(r, b.backend, b.precision, cmp.Or(int(b.threads), runtime.GOMAXPROCS(0)))
	if err != nil {
		return nil, err
	}
	var courses []bench.Course
	orders := slices.Compact(slices.Sorted(slices.Values(b.n)))
	for _, rivalry := range bench.Rivalries {
		if len(names) > 0 && !slices.Contains(names, rivalry.Name) {
			continue
		}
		for _, batch := range batches {
			for _, m := range b.m {
				courses = append(courses, bench.Course{Rivalry: rivalry, Setup: setup, N: orders, M: m, Batch: batch, Limit: b.limit})
			}
		}
	}
	return func(ctx context.Context, r *bench.Report) error { return r.MeasurePaths(ctx, courses) }, nil
}

func (b *pathsBench) batchSizes() (sizes []int, err error) {
	for _, word := range b.batches {
		size := bench.Full
		if word != "full" {
			if size, err = strconv.Atoi(word); err != nil || size < 1 {
				return nil, refuse("--batch has %q; wanted full, or a whole number from 1", word)
			}
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}
