package main

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/internal/testkit/workload"
)

const aboutRows = `A ROW is an operation, for its default sizes, or one with a size: solve:16, woodbury:1024x32.`

// throughputBench holds the flags of schur bench throughput.
type throughputBench struct {
	backends, precisions []string
	threads              []int
}

func newThroughputBench() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "throughput [ROW]...",
		Short: "Time each operation beside the hardware's ceilings",
		Long: `Time each operation, on each backend, precision and number of threads, beside the ceilings that
the hardware reaches in the same run. A GPU runs the fused and the vendor route, each on resident
operands and with transfers.

` + aboutRows + "\nThe default is all of these:\n" + indent(wrapWords(workload.Names())),
		Example: `  schur bench throughput solve --backend cpu
  schur bench throughput solve:32 gp:128x32 --backend cuda --report gpu`,
	}
	var b throughputBench
	cmd.Flags().StringSliceVar(&b.backends, "backend", nil, "any of cpu, gonum and cuda (default all that this machine has)")
	cmd.Flags().StringSliceVar(&b.precisions, "precision", precisions, "arithmetic")
	cmd.Flags().IntSliceVar(&b.threads, "threads", slices.Compact([]int{1, runtime.GOMAXPROCS(0)}), "numbers of CPU threads")
	return benchmark(cmd, b.plan)
}

func wrapWords(words []string) string {
	var lines []string
	for line := range slices.Chunk(words, 8) {
		lines = append(lines, strings.Join(line, " "))
	}
	return strings.Join(lines, "\n")
}

// chosenTasks returns the tasks that rows name or, without rows, those of the operations given.
func chosenTasks(rows, operations []string) ([]workload.Task, error) {
	if len(rows) == 0 {
		rows = operations
	}
	tasks, err := workload.Tasks(rows...)
	if err != nil {
		return nil, inputError{err}
	}
	return tasks, nil
}

func (b *throughputBench) plan(rows []string, r *bench.Report) (measuring, error) {
	tasks, err := chosenTasks(rows, workload.Names())
	err = cmp.Or(err, requireAmong("--backend", b.backends, benchBackends),
		requireAmong("--precision", b.precisions, precisions), requirePositive("--threads", b.threads))
	if err != nil {
		return nil, err
	}
	if len(b.backends) == 0 {
		b.backends = []string{"cpu", "gonum"}
		if gpu, err := newSetup(new(bench.Report), "cuda", "", 0); err == nil && !gpu.Simulated {
			b.backends = append(b.backends, "cuda")
		}
	}
	var setups []bench.Setup
	for _, backend := range b.backends {
		for _, precision := range b.precisions {
			s, err := newSetup(r, backend, precision, 1)
			if err != nil {
				return nil, err
			}
			setups = append(setups, b.variations(s)...)
		}
	}
	return func(ctx context.Context, r *bench.Report) error { return r.MeasureThroughput(ctx, setups, tasks) }, nil
}

func (b *throughputBench) variations(s bench.Setup) (all []bench.Setup) {
	if !s.OnGPU() {
		for _, s.Threads = range b.threads {
			all = append(all, s)
		}
		return all
	}
	for _, s.Resident = range []bool{true, false} {
		for _, s.Route = range []cuda.Route{cuda.Fused, cuda.Vendor} {
			all = append(all, s)
		}
	}
	return all
}
