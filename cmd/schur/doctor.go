package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	features "golang.org/x/sys/cpu"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/selftest"
)

func newDoctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show the processor, CUDA libraries and cards, and test each backend",
		Long: `doctor shows what schur finds on this machine, and whether it may make machine code for small
members at run time. It then solves a few small problems on each backend,
in both precisions, and compares the answers with gonum's.

It exits 1 if a backend gives a wrong answer, if there is an NVIDIA driver that cannot be used,
or if SCHUR_CUDA_PATH names no folder.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			system, trouble := cuda.Inspect()
			fmt.Fprintln(cmd.OutOrStdout(), columns(findings(system, trouble))+"\n")
			if trouble != nil {
				system.Cards = nil
			}
			if errors.Is(trouble, cuda.ErrNoDriver) {
				trouble = nil
			}
			verdicts, failure := selfTests(cmd.Context(), len(system.Cards))
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), columns(verdicts)); err != nil {
				return err
			}
			if failure == nil && trouble != nil {
				failure = errors.New("the GPU cannot be used")
			}
			return failure
		},
	}
}

// whyNoGPU is the summary's line on why auto took the CPU, for a machine that has an NVIDIA driver or a wrong setting.
func whyNoGPU(precision string) [][]string {
	open := cuda.NewVerified[float64]
	if precision == program.Float32.String() {
		open = cuda.NewVerified[float32]
	}
	backend, err := open()
	if err == nil {
		err = backend.Close()
	}
	if err == nil || errors.Is(err, cuda.ErrNoDriver) {
		return nil
	}
	return [][]string{{"no GPU", err.Error()}}
}

func findings(system cuda.System, trouble error) [][]string {
	processor := fmt.Sprintf("%d threads", runtime.GOMAXPROCS(0))
	for _, feature := range []struct {
		name    string
		present bool
	}{{"avx2", features.X86.HasAVX2}, {"fma", features.X86.HasFMA}, {"avx512", features.X86.HasAVX512}, {"neon", features.ARM64.HasASIMD}} {
		if feature.present {
			processor += ", " + feature.name
		}
	}
	rows := [][]string{{"schur", describeBuild()}, {"processor", processor}}
	if backend, ok := cpu.New().(interface{ SmallMembers() string }); ok {
		rows = append(rows, []string{"small members", backend.SmallMembers()})
	}
	for _, library := range system.Libraries {
		rows = append(rows, []string{library.Name, library.Version + ", " + library.File})
	}
	for i, card := range system.Cards {
		rows = append(rows, []string{fmt.Sprint("cuda:", i),
			fmt.Sprintf("%s, compute capability %s, %.1f GiB", card.Name, card.Capability, float64(card.Memory)/(1<<30))})
	}
	if trouble != nil {
		rows = append(rows, []string{"no GPU", trouble.Error()})
	}
	for _, setting := range os.Environ() {
		for _, prefix := range []string{"SCHUR_", "CUDA_VISIBLE_DEVICES=", "NVIDIA_TF32_OVERRIDE=", "CUBLAS_EMULATE_"} {
			if strings.HasPrefix(setting, prefix) {
				rows = append(rows, []string{"setting", setting})
			}
		}
	}
	return rows
}

// An opener makes a backend.
type opener func() (engine.Backend, error)

// selfTests returns a line for the CPU and for each route on each card.
func selfTests(ctx context.Context, cards int) (rows [][]string, failure error) {
	test := func(name string, open opener) {
		double, err := disagreement[float64](ctx, open)
		single := 0.0
		if err == nil {
			single, err = disagreement[float32](ctx, open)
		}
		verdict := fmt.Sprintf("ok: within %.0e of gonum in float64, and %.0e in float32", double, single)
		if err != nil {
			verdict, failure = "FAILED: "+err.Error(), cmp.Or(ctx.Err(), errors.New("a backend failed its test"))
		}
		rows = append(rows, []string{name, verdict})
	}
	test("cpu", func() (engine.Backend, error) { return cpu.New(), nil })
	for card := range cards {
		for _, route := range []cuda.Route{cuda.Fused, cuda.Vendor} {
			test(fmt.Sprintf("cuda:%d, %s", card, route), func() (engine.Backend, error) {
				return cuda.New(cuda.WithCard(card), cuda.WithRoute(route))
			})
		}
	}
	return rows, failure
}

func disagreement[T engine.Float](ctx context.Context, open opener) (float64, error) {
	backend, err := open()
	if err != nil {
		return 0, err
	}
	return selftest.Disagreement[T](ctx, backend)
}
