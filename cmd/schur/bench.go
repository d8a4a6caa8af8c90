package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/cmd/schur/internal/bench/render"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

func newBench() *cobra.Command {
	cmd := newPathsBench()
	cmd.AddCommand(newThroughputBench(), newPeersBench())
	return cmd
}

var (
	benchBackends = []string{"cpu", "gonum", "cuda"}
	precisions    = []string{"float64", "float32"}
	benchFormats  = map[string]func(io.Writer, *bench.Report) error{"table": render.Text, "json": render.JSON, "benchstat": render.Benchstat}
)

// batchesHeld is about how many full batches a race keeps in memory, with their results.
const batchesHeld = 16

// A measuring adds to a report. It is what a benchmark's command line comes to, once that is found sound.
type measuring func(context.Context, *bench.Report) error

// benchmark gives a command the flags and the output that all benchmarks have.
func benchmark(cmd *cobra.Command, plan func(args []string, r *bench.Report) (measuring, error)) *cobra.Command {
	format, folder := "table", ""
	var rounds, batchMiB positive
	var sample time.Duration
	defineChoice(cmd, &format, "format", "what to print", "table", "json", "benchstat")
	cmd.Flags().StringVar(&folder, "report", "", "also write a page with plots, and the other formats, into `DIR`")
	cmd.Flags().Var(&rounds, "rounds", "samples of each contender (default 5, and fewer of a slow one)")
	cmd.Flags().DurationVar(&sample, "sample", bench.DefaultMethod(bench.Machine{}).Sample, "repeat a call until it has taken this long")
	cmd.Flags().Var(&batchMiB, "batch-mib", "size of a full batch (default 64, or twice the cache if that is more)")

	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r := &bench.Report{Machine: bench.ThisMachine()}
		r.Method = bench.DefaultMethod(r.Machine)
		r.Method.Sample = sample
		if rounds > 0 {
			r.Method.Rounds, r.Method.Patience = int(rounds), 0
		}
		if most := memory.Limit() >> 20 / batchesHeld; int(batchMiB) > most {
			return refuse("--batch-mib is %d, and this machine's memory allows %d", batchMiB, most)
		} else if batchMiB > 0 {
			r.Method.BatchBytes = int(batchMiB) << 20
		}
		measure, err := plan(args, r)
		if err != nil {
			return err
		}
		if folder != "" {
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return inputError{err}
			}
		}
		var finish func()
		r.Method.Progress, finish = progress(cmd.ErrOrStderr())
		err = measure(cmd.Context(), r)
		if finish(); err != nil {
			return err
		}
		if err = benchFormats[format](cmd.OutOrStdout(), r); folder != "" {
			err = errors.Join(err, render.Folder(folder, r))
		}
		return err
	}
	return cmd
}

// newSetup returns a setup that keeps its operands on the device, and records the hardware in the report.
func newSetup(r *bench.Report, backend, precision string, threads int) (bench.Setup, error) {
	s := bench.Setup{Backend: backend, Element: program.Float64, Threads: threads}
	if precision == program.Float32.String() {
		s.Element = program.Float32
	}
	if s.OnGPU() {
		s.Threads, s.Route, s.Resident = 0, cuda.Auto, true
	}
	name, err := s.Identify()
	if err == nil && !slices.Contains(r.Machine.Backends, name) {
		r.Machine.Backends = append(r.Machine.Backends, name)
	}
	return s, err
}

// requireAmong refuses the first word that is not one of those wanted.
func requireAmong(what string, words, wanted []string) error {
	for _, word := range words {
		if !slices.Contains(wanted, word) {
			return refuse("%s is %q; wanted one of %s", what, word, strings.Join(wanted, ", "))
		}
	}
	return nil
}

// requirePositive refuses a list flag with a number below 1.
func requirePositive(flag string, numbers []int) error {
	if len(numbers) == 0 || slices.Min(numbers) < 1 {
		return refuse("%s is %v; wanted whole numbers from 1", flag, numbers)
	}
	return nil
}
