package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/cmd/schur/internal/bench/peers"
)

func newPeersBench() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "peers [ROW]...",
		Short: "Time schur beside gonum, OpenBLAS, MKL, Eigen, PyTorch, JAX and GPyTorch",
		Long: `Time schur beside a gonum loop, an OpenBLAS loop, MKL's compact routines, fixed-size Eigen, PyTorch, JAX
and GPyTorch, on the same problems. All but gonum need Python, NumPy and the scripts in bench/peers.
A peer whose own library is missing is skipped. make bench-peers installs and runs it all.

` + aboutRows,
		Example: `  schur bench peers solve --peers gonum
  schur bench peers --backend cuda --peers torch,jax,gpytorch`,
	}
	backend, precision, threads := "cpu", "float64", positive(1)
	defineChoice(cmd, &backend, "backend", "where all compute", "cpu", "cuda")
	defineChoice(cmd, &precision, "precision", "arithmetic", precisions...)
	cmd.Flags().Var(&threads, "threads", "CPU threads for each contender")
	names := cmd.Flags().StringSlice("peers", []string{peers.Gonum, "openblas", "mkl", "eigen", "torch", "jax", "gpytorch"}, "who competes")
	python := cmd.Flags().String("python", "python3", "the `PROGRAM` that has the peers' libraries")
	worker := cmd.Flags().String("worker", "bench/peers/worker.py", "the `SCRIPT` that serves them")

	return benchmark(cmd, func(rows []string, r *bench.Report) (measuring, error) {
		tasks, err := chosenTasks(rows, []string{"solve", "complement", "woodbury", "update", "filter-last", "filter-vague", "gp"})
		if err != nil {
			return nil, err
		}
		meeting := peers.Meeting{Peers: *names, Worker: []string{*python, "-B", *worker}, Stderr: cmd.ErrOrStderr()}
		meeting.Setup, err = newSetup(r, backend, precision, int(threads))
		return func(ctx context.Context, r *bench.Report) error { return meeting.Hold(ctx, r, tasks) }, err
	})
}
