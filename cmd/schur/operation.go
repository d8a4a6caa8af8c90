package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// An operation is a subcommand, described as data. Its help, the checks on its operands, its files
// and its summary all follow from the description.
type operation struct {
	name, group string
	short, long string
	example     string

	operands []operand
	flags    []flag
	results  []result // all but status

	// The function that calls the Go API, in each precision.
	float64 binder[float64]
	float32 binder[float32]

	// whole keeps the batch in one piece, for results that depend on a member's index.
	whole bool
	// solvesAgainst names the matrix that --condition judges. Without one, there is no such flag.
	solvesAgainst string
	// checksCovariances fails a member whose covariance is impossible, which the operation would take on trust.
	checksCovariances bool
	// measure, if not nil, runs once the shapes are checked. It may refuse the flags, or add
	// the lengths of axes that come from them.
	measure func(*problem) error
	// remark, if not nil, adds a paragraph to the summary.
	remark func(context.Context, *problem, *outcome) (string, error)
}

// An operand is an input array.
type operand struct {
	name   string
	axes   axes
	about  string
	traits traits

	insteadOf       string    // an earlier operand: exactly one of the two must be given
	symmetricUnless condition // lifts the trait symmetric
}

type traits uint8

const (
	optional  traits = 1 << iota
	repeated         // may be a plain number or have length 1
	symmetric        // must be, to within rounding
	lower            // must have zeros above the diagonal
	gaps             // NaN means not observed, so a table's empty rows may matter
	wide             // is read as float64 in any precision, into call.wide
)

func (o operand) is(t traits) bool { return o.traits&t != 0 }

// A result is an output array. Two may share a name if their conditions exclude each other.
type result struct {
	name    string
	axes    axes
	about   string
	when    condition // empty for always
	integer bool
}

// axes names the length of each axis of one member, as in "n,m" or "p+q,k". A scalar has none.
type axes string

func (a axes) names() []string {
	return strings.FieldsFunc(string(a), func(r rune) bool { return r == ',' })
}

func (a axes) rank() int { return len(a.names()) }

// of writes a name with its axes, as in u[n,m].
func (a axes) of(name string) string {
	if a == "" {
		return name
	}
	return name + "[" + string(a) + "]"
}

// A condition is something about the command line: an operand that is given ("c"), a switch that
// is on ("--general") or a flag's value ("--of d"), or two of those joined by " or ".
type condition string

func (op *operation) operand(name string) (operand, bool) {
	i := slices.IndexFunc(op.operands, func(o operand) bool { return o.name == name })
	if i < 0 {
		return operand{}, false
	}
	return op.operands[i], true
}

// allResults returns those that the operation may have, but for status.
func (op *operation) allResults() []result {
	all := slices.Clone(op.results)
	if op.solvesAgainst != "" {
		all = append(all, result{name: "condition", about: "estimated condition number of " + op.solvesAgainst, when: "--condition"})
	}
	return all
}

func (op *operation) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:               op.name + " [FILE] [name=VALUE]...",
		GroupID:           op.group,
		Short:             op.short,
		Long:              op.help(),
		Example:           indent(op.example),
		ValidArgsFunction: op.complete,
	}
	cmd.Flags().SortFlags = false
	for _, define := range op.flags {
		define(cmd)
	}
	if op.solvesAgainst != "" {
		cmd.Flags().Bool("condition", false, "add an estimate of the condition number")
	}
	settings := defineSettings(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return op.run(cmd, args, settings) }
	return cmd
}
