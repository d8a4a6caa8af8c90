package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/catalog"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "schur",
		Short: "Batched Cholesky, Schur complement and Woodbury solves",
		Long: `schur solves many problems of one shape at once: linear algebra, and Gaussian posteriors.

Operands come from an .npz or .json file of named arrays, or one at a time as name=VALUE.
An operand with one more leading axis than its shape is a batch; all members share the others.`,
		Example: `  schur woodbury examples/co2-models.npz
  schur solve a='[[4,2],[2,5]]' y='[[2,9],[8,12]]' -o solved.npz
  schur fit examples/grunfeld.csv --x year --y invest --group firm`,
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("schur {{.Version}}\n")
	for _, group := range catalog.Groups {
		root.AddGroup(&cobra.Group{ID: group.Title, Title: group.Title + ":"})
		for _, op := range group.Operations {
			if !op.KeepsState() {
				root.AddCommand(newOperation(op, group.Title))
			}
		}
	}
	root.AddCommand(newFit(), newBench(), newDoctor(), newVersion())
	return root
}

// version may be set when linking, with -ldflags "-X main.version=v1.2.3".
var version string

func describeBuild() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "schur", describeBuild())
			return err
		},
	}
}
