// Command schur solves batches of linear algebra problems from files. docs/command.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/schur/schur/engine"
)

// The exit statuses.
const (
	exitSolved = iota
	exitTrouble
	exitBadInput
	exitSomeFailed
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal lets us tidy up; a second one kills
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs a command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root, parsed := newRoot(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := checkNotEmpty(cmd.Flags())
		parsed = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitSolved
	}
	status := exitTrouble
	_, someFailed := errors.AsType[*engine.BatchError](err)
	_, badInput := errors.AsType[inputError](err)
	_, partial := errors.AsType[partialError](err)
	switch {
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	case !parsed:
		status, err = exitBadInput, fmt.Errorf("%w\nSee %s --help", err, cmd.CommandPath())
	case badInput, errors.Is(err, engine.ErrOperand), errors.Is(err, engine.ErrTooLarge):
		status = exitBadInput
	case someFailed, partial:
		status = exitSomeFailed
	}
	cmd.PrintErrf("%s: %s\n", cmd.CommandPath(), strings.TrimPrefix(err.Error(), cmd.Name()+": ")) // the engine names its operation too
	return status
}

// unlessInterrupted returns what read does, or abandons it to the end of the process once ctx is
// done. It is for parsing text, which may take long or wait on a pipe, and leaves nothing to tidy.
func unlessInterrupted[T any](ctx context.Context, read func() (*T, error)) (*T, error) {
	var value *T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// inputError is a fault in the command line or in a file that it names.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// partialError says which part of the work failed, when the rest has been written.
type partialError struct{ error }

func refuse(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }
