package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

func (op *operation) help() string {
	var operands, results [][]string
	for _, o := range op.operands {
		operands = append(operands, []string{o.axes.of(o.name), o.describe()})
	}
	for _, r := range op.allResults() {
		if flag, off := strings.CutSuffix(string(r.when), " false"); off {
			r.about += fmt.Sprintf(" (without %s)", flag)
		} else if r.when != "" {
			r.about += fmt.Sprintf(" (with %s)", r.when)
		}
		results = append(results, []string{r.axes.of(r.name), r.about})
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
		op.long, indent(columns(operands)), indent(columns(results)))
}

func (o operand) describe() string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(o.is(optional), "optional")
	note(o.insteadOf != "", "instead of "+o.insteadOf)
	note(o.is(repeated), "or one number for all")
	note(o.is(symmetric) && o.symmetricUnless == "", "symmetric")
	note(o.symmetricUnless != "", fmt.Sprintf("symmetric unless %s is given", o.symmetricUnless))
	note(o.is(lower), "lower triangular")
	note(o.is(gaps), "NaN where not observed")
	if notes == nil {
		return o.about
	}
	return fmt.Sprintf("%s (%s)", o.about, strings.Join(notes, "; "))
}

// signature lists the operands in a line: a[n,n], y[n] or rhs[n,k].
func (op *operation) signature() string {
	var text strings.Builder
	for i, o := range op.operands {
		if o.insteadOf != "" {
			text.WriteString(" or ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		if o.is(optional) {
			text.WriteString("optional ")
		}
		text.WriteString(o.axes.of(o.name))
	}
	return text.String()
}

// complete offers the operands not yet given, and leaves files to the shell.
func (op *operation) complete(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var offers []cobra.Completion
	for _, o := range op.operands {
		prefix := o.name + "="
		given := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		if !given && typed != "" && strings.HasPrefix(o.name, typed) {
			offers = append(offers, cobra.CompletionWithDesc(prefix, o.about))
		}
	}
	if offers == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return offers, cobra.ShellCompDirectiveNoSpace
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
