package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
)

const co2Models = "../../examples/co2-models.npz"

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"schur": main}) }

// exits is the script command "exits STATUS PROGRAM ARGS...": exec, held to one exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, not %s", status, args[0])
	}
}

func TestScripts(t *testing.T) {
	models, err := filepath.Abs(co2Models)
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CO2", models)
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each command takes a second under -race
			return nil
		},
	})
}

// A transcript is what a command line printed, and its exit status.
type transcript struct {
	stdout, stderr string
	status         int
}

func invoke(t *testing.T, args ...string) transcript {
	t.Helper()
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, &stdout, &stderr)
	return transcript{stdout.String(), stderr.String(), status}
}

// An array is held in memory, as tests compare it.
type array struct {
	shape  npy.Shape
	values []float64
}

func readArrays(t *testing.T, path string) map[string]array {
	t.Helper()
	file, err := arrayfile.Open(path, table.Dialect{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	arrays := map[string]array{}
	for _, stored := range file.Arrays {
		arrays[stored.Name] = array{stored.Shape, make([]float64, stored.Shape.Size())}
		require.NoError(t, npy.Read(t.Context(), stored.Reader(), arrays[stored.Name].values))
	}
	return arrays
}

func writeJSON(t *testing.T, text json.RawMessage) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "arrays.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestEveryExampleInTheHelpRuns(t *testing.T) {
	t.Chdir("../..")
	for _, op := range catalog.All() {
		if op.KeepsState() {
			continue
		}
		require.NotEmpty(t, op.Example, op.Name)
		for line := range strings.Lines(op.Example) {
			args := strings.Fields(strings.ReplaceAll(line, "'", ""))
			require.Equal(t, []string{"schur", op.Name}, args[:2])
			got := invoke(t, args[1:]...)
			assert.Equal(t, exitSolved, got.status, "%s\n%s", line, got.stderr)
			if slices.ContainsFunc(op.Parameters(), func(p catalog.Parameter) bool { return p.Name == "condition" }) {
				got = invoke(t, append(args[1:], "--condition")...)
				assert.NotEqual(t, exitTrouble, got.status, "%s --condition\n%s", line, got.stderr)
			}
		}
	}
}
