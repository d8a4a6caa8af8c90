package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/catalog"
)

var rewrite = flag.Bool("rewrite", false, "rewrite docs/operations.md from the catalogue")

const manualPreface = `<!-- Generated from internal/catalog by make generate. -->
# Operations

Each is a [command](command.md), unless it is marked *library*: those keep a factorization or a fitted process in memory.
An operand with one more leading axis is a batch. Every operation also gives ` + "`status`" + `.
[Identities](identities.md) has the Go functions, their costs and their failures.
`

func manual() string {
	var text strings.Builder
	text.WriteString(manualPreface)
	cell := strings.NewReplacer("|", `\|`, "`", "", "\n", " ").Replace
	for _, group := range catalog.Groups {
		fmt.Fprintf(&text, "\n## %s\n\n| Operation | What it does |\n|---|---|\n", group.Title)
		for _, op := range group.Operations {
			fmt.Fprintf(&text, "| [`%s`](#%[1]s) | %s |\n", op.Name, cell(op.Short)+map[bool]string{true: " (*library*)"}[op.KeepsState()])
		}
		for _, op := range group.Operations {
			fmt.Fprintf(&text, "\n### %s\n\n%s\n\n| | Name | Meaning |\n|---|---|---|\n", op.Name, op.Long)
			for _, o := range op.Operands {
				fmt.Fprintf(&text, "| in | `%s` | %s |\n", o.Axes.Of(o.Name), cell(o.Describe()))
			}
			for _, p := range op.Parameters() {
				fmt.Fprintf(&text, "| flag | `%s` | %s |\n", cell(strings.TrimSpace("--"+p.Name+" "+strings.Join(p.Words, "|"))), cell(p.About))
			}
			for _, r := range op.Results() {
				fmt.Fprintf(&text, "| out | `%s` | %s |\n", r.Axes.Of(r.Name), cell(r.Describe()))
			}
		}
	}
	return text.String()
}

func TestTheManualFollowsTheCatalogue(t *testing.T) {
	const path = "../../docs/operations.md"
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(manual()), 0o600))
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, manual() == string(written), "docs/operations.md is out of date: run make generate")
}
