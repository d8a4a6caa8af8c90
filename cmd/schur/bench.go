package main

import (
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/bench"
	"github.com/schur/schur/internal/bench/render"
)

func newBench() *cobra.Command {
	return &cobra.Command{
		Use:   "bench",
		Short: "Time the O(n³) path beside the O(nm²) one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := &bench.Report{Machine: bench.ThisMachine()}
			report.Method = bench.DefaultMethod(report.Machine)
			setup := bench.Setup{Backend: "cpu", Threads: runtime.GOMAXPROCS(0)}
			name, err := setup.Describe()
			if err != nil {
				return err
			}
			report.Machine.Backends = []string{name}
			sweep, err := report.Method.Sweep(cmd.Context(), bench.Course{
				Rivalry: bench.Rivalries[0], Setup: setup, N: []int{8, 32, 128, 512, 2048, 8192}, M: 16, Batch: 1, Limit: time.Second / 4,
			})
			if err != nil {
				return err
			}
			report.Sweeps = append(report.Sweeps, sweep)
			return render.Text(cmd.OutOrStdout(), report)
		},
	}
}
