package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// tools returns the commands that are not operations.
func tools() []*cobra.Command {
	return []*cobra.Command{
		newFit(),
		newBench(),
		newDoctor(),
		newVersion(),
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "schur",
		Short: "Batched Cholesky, Schur complement and Woodbury solves",
		Long: `schur solves many linear algebra problems of one shape at once.

Operands come from an .npz or .json file of named arrays, or one at a time as name=VALUE.
An operand with one more leading axis than its shape is a batch; all members share the others.`,
		Example: `  schur woodbury examples/co2-models.npz
  schur solve a=covariances.npy y=readings.csv -o solved.npz`,
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("schur {{.Version}}\n")
	for _, op := range operations {
		if !root.ContainsGroup(op.group) {
			root.AddGroup(&cobra.Group{ID: op.group, Title: op.group + ":"})
		}
		root.AddCommand(op.command())
	}
	root.AddCommand(tools()...)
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
