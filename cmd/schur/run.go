package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
)

// An outcome is what came of a problem. Its results can be read until it is closed.
type outcome struct {
	results  []*npy.Array // status is last
	failures run.Digest
	backend  string
	path     engine.Path // Auto if the operation has no choice
	elapsed  time.Duration

	redone, widened int // how many members needed a careful method, or float64

	scratch string // the folder for spools
	spools  []*arrayfile.Spool
}

func (o *outcome) Close() {
	for _, spool := range o.spools {
		spool.Close()
	}
}

// runOperation takes an operation from its command line to its output. Whatever can be refused without
// reading the operands' values is refused first.
func runOperation(cmd *cobra.Command, op *catalog.Operation, args []string, values catalog.Values, s *settings) error {
	given := arguments{op: op, settings: s, arrays: map[string]*npy.Array{}}
	defer given.Close()
	if err := given.open(cmd.Context(), args); err != nil {
		return err
	}
	for _, note := range given.notes {
		cmd.PrintErrln(note)
	}
	p, err := pose(op, given.arrays, values, s)
	if err != nil {
		return err
	}
	for _, note := range p.Notes {
		cmd.PrintErrln(note)
	}

	out := &outcome{scratch: os.TempDir()}
	defer out.Close()
	var file *arrayfile.Output
	if s.output != "" {
		if file, err = arrayfile.Create(s.output); err != nil {
			return inputError{err}
		}
		defer file.Close()
		out.scratch = file.Dir()
	}

	show, finish := shareMeter(cmd.ErrOrStderr(), "solving")
	if s.precision == "float32" {
		err = compute[float32](cmd.Context(), p, out, show)
	} else {
		err = compute[float64](cmd.Context(), p, out, show)
	}
	finish()
	if err == nil && file != nil {
		err = file.Commit(cmd.Context(), out.results)
	}
	if err == nil {
		err = report(cmd, p, out)
	}
	if err == nil && out.failures.Total > 0 {
		err = partialError{errors.New(out.failures.Describe(p.Count) + advice(p, out.failures))}
	}
	return err
}

// report prints what the flags ask for.
func report(cmd *cobra.Command, p *problem, out *outcome) error {
	if p.repeat > 0 {
		cmd.PrintErrf("median of %d: %s\n", p.repeat, describeTime(out.elapsed, p.Count))
	}
	switch {
	case p.json:
		return arrayfile.WriteJSON(cmd.Context(), cmd.OutOrStdout(), out.results)
	case p.output == "":
		return summarise(cmd.Context(), cmd.OutOrStdout(), p, out)
	}
	return nil
}

// advice names the flags that could rescue a member that is not positive definite.
func advice(p *problem, failures run.Digest) (text string) {
	if failures.ByStatus[engine.NotPositiveDefinite] == 0 {
		return ""
	}
	if p.Holds("--jitter off") {
		text += "\nIf a covariance is only just singular, --jitter auto adds a little to its diagonal."
	}
	if p.Holds("--general false") {
		text += "\nIf the matrix need not be definite, --general takes any invertible one."
	}
	return text
}
