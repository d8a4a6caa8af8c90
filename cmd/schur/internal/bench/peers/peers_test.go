package peers

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/internal/testkit/workload"
)

var serving = flag.Bool("serve", false, "stand in for a worker")

func TestMain(m *testing.M) {
	if flag.Parse(); *serving {
		serve(flag.Arg(0))
		return
	}
	m.Run()
}

// serve is a peer that is missing, one that lacks the size, one that crashes at its first problem, or one that answers wrongly.
func serve(name string) {
	replies := map[string]any{
		"describe": worker{Name: name, Operations: []string{"solve"}}, "load": "", "time": 1, "answer": [][]float64{{1}, nil},
	}
	if name == "missing" {
		replies["describe"] = worker{Missing: "it is not installed"}
	}
	if name == "sizeless" {
		replies["load"] = nil
	}
	var request struct{ Method string }
	for requests := json.NewDecoder(os.Stdin); requests.Decode(&request) == nil; {
		if name == "crashing" && request.Method == "load" || json.NewEncoder(os.Stdout).Encode(replies[request.Method]) != nil {
			return
		}
	}
}

func hold(t *testing.T, peers ...string) (*bench.Report, error) {
	t.Helper()
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	tasks, err := workload.Tasks("solve:3", "ei")
	require.NoError(t, err)
	r := &bench.Report{Method: bench.Method{Rounds: 2, BatchBytes: 1 << 10}}
	return r, Meeting{Setup: bench.Setup{Threads: 2}, Peers: peers, Worker: []string{os.Args[0], "-serve"}}.Hold(t.Context(), r, tasks)
}

func TestWhatCannotRunIsNoted(t *testing.T) {
	r, err := hold(t, Gonum, "missing", "sizeless")
	require.NoError(t, err)
	assert.Equal(t, []string{"Skipped missing: it is not installed.", "Skipped ei: no peer here has it."}, r.Notes)
	require.Len(t, r.Peers, 1)
	require.Len(t, r.Peers[0], 2)
	assert.Equal(t, "schur", r.Peers[0][0].Contender)
	assert.Len(t, r.Peers[0][1].Samples, 2)

	_, err = hold(t, "missing", "sizeless")
	assert.ErrorContains(t, err, "nothing was compared")
}

func TestAFaultyPeerEndsTheRun(t *testing.T) {
	_, err := hold(t, "wrong")
	require.ErrorIs(t, err, workload.ErrWrong)
	_, err = hold(t, "crashing")
	assert.ErrorContains(t, err, `the peer crashing failed at "load"`)
}
