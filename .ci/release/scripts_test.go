// Package release runs the last release's scripts against today's command. The script check calls it.
package release

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var release = flag.String("release", "", "the folder that holds bin/, examples/ and script/")

func TestScripts(t *testing.T) {
	require.FileExists(t, filepath.Join(*release, "bin", "schur"))
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(*release, "script"),
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "holds": holds},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Join(*release, "bin")+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("CO2", filepath.Join(*release, "examples", "co2-models.npz"))
			return nil
		},
	})
}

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

// holds is the script command "holds GOT WANT": one JSON file has every result of another.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(compare(ts.ReadFile(args[0]), ts.ReadFile(args[1])))
}

func compare(gotText, wantText string) error {
	var got, want map[string]any
	if err := errors.Join(json.Unmarshal([]byte(gotText), &got), json.Unmarshal([]byte(wantText), &want)); err != nil {
		return err
	}
	for name, result := range want {
		if !sameToRounding(got[name], result) {
			return fmt.Errorf("%s is %v, but the release gave %v", name, got[name], result)
		}
	}
	return nil
}

// sameToRounding allows for another order of operations. The examples' numbers are well conditioned.
func sameToRounding(got, want any) bool {
	switch want := want.(type) {
	case float64:
		got, ok := got.(float64)
		return ok && math.Abs(got-want) <= 1e-10*max(1, math.Abs(want))
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, sameToRounding)
	}
	return got == want
}

func TestOnlyRoundingAndNewResultsAreAllowed(t *testing.T) {
	const want = `{"x": [[1, 2]], "path": "dense"}`
	assert.NoError(t, compare(`{"x": [[1, 2.0000000000001]], "path": "dense", "new": 0}`, want))
	for _, got := range []string{
		`{"x": [[1, 2.000001]], "path": "dense"}`, `{"x": [[1, null]], "path": "dense"}`, `{"x": [1, 2], "path": "dense"}`,
		`{"y": [[1, 2]], "path": "dense"}`, `{"x": [[1, 2]], "path": "lowrank"}`, ``,
	} {
		assert.Error(t, compare(got, want), got)
	}
}
