package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/catalog"
)

func help(op *catalog.Operation) string {
	var operands, results [][]string
	for _, o := range op.Operands {
		operands = append(operands, []string{o.Axes.Of(o.Name), o.Describe()})
	}
	for _, r := range op.Results() {
		results = append(results, []string{r.Axes.Of(r.Name), r.Describe()})
	}
	results = append(results, []string{"status", "0 solved, 1 not positive definite, 2 singular, 3 not finite, 4 inaccurate"})
	return fmt.Sprintf(`%s

Operands:
%s

Results:
%s

FILE is an .npz or .json of named arrays. VALUE is an .npy or .csv file, a number or a JSON list.
Either may be a pipe, or - for standard input.
An operand with one more leading axis is a batch; all members share the others.`,
		op.Long, indent(columns(operands)), indent(columns(results)))
}

// completeOperands offers the operands not yet given, and leaves files to the shell.
func completeOperands(op *catalog.Operation) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var offers []cobra.Completion
		for _, o := range op.Operands {
			prefix := o.Name + "="
			given := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
			if !given && typed != "" && strings.HasPrefix(o.Name, typed) {
				offers = append(offers, cobra.CompletionWithDesc(prefix, o.About))
			}
		}
		if offers == nil {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return offers, cobra.ShellCompDirectiveNoSpace
	}
}

// columns aligns rows of cells.
func columns(rows [][]string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(aligned, strings.Join(row, "\t")) // writing to a strings.Builder cannot fail
	}
	_ = aligned.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
