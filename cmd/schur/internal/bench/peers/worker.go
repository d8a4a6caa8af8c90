package peers

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/schur/schur/internal/testkit/workload"
)

// A worker is a peer's process. It answers each line of JSON with another, and is idle in between.
type worker struct {
	Name       string   `json:"name"`
	Software   []string `json:"software"`
	Operations []string `json:"operations"`
	Missing    string   `json:"missing"` // why it cannot run here

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	results  []workload.Array
}

func (m Meeting) start(ctx context.Context, name string) (*worker, error) {
	device := "cpu"
	if m.Setup.OnGPU() {
		device = "cuda"
	}
	args := slices.Concat(m.Worker[1:], []string{name, device, m.Setup.Element.String(), strconv.Itoa(m.Setup.Threads)})
	w := &worker{Name: name, process: exec.CommandContext(ctx, m.Worker[0], args...)}
	// Like schur, a peer should not pay for fresh pages on every call: glibc is told to keep what is freed.
	w.process.Env = append(os.Environ(), "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=17179869184", "MALLOC_ARENA_MAX=1")
	w.process.Stderr = m.Stderr
	if threads := m.Setup.Threads; threads > 0 {
		for _, library := range []string{"OMP", "MKL", "OPENBLAS"} {
			w.process.Env = append(w.process.Env, fmt.Sprint(library, "_NUM_THREADS=", threads))
		}
	}
	if m.Setup.Threads == 1 { // or each small call would ask how many threads there are
		w.process.Env = append(w.process.Env, "MKL_THREADING_LAYER=SEQUENTIAL")
	}
	replies, err := w.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if w.requests, err = w.process.StdinPipe(); err != nil {
		return nil, err
	}
	if err := w.process.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the peer %s: %w", name, err)
	}
	w.replies = json.NewDecoder(replies)
	if err := w.ask("describe", nil, w); err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

// stop ends the process. If that has failed, a request has reported it already.
func (w *worker) stop() {
	_ = w.requests.Close()
	_ = w.process.Wait()
}

func (w *worker) ask(method string, arguments map[string]any, reply any) error {
	err := json.NewEncoder(w.requests).Encode(map[string]any{"method": method, "arguments": arguments})
	if err == nil {
		err = w.replies.Decode(reply)
	}
	if err != nil {
		return fmt.Errorf("the peer %s failed at %q: %w", w.Name, method, err)
	}
	return nil
}

// load returns which of its ways to solve the problem the peer found fastest, or nil if it has none at this size.
func (w *worker) load(p *workload.Problem, file string) (variant *string, err error) {
	w.results = p.Results
	err = w.ask("load", map[string]any{"operation": p.Name, "file": file, "checked": p.Checked}, &variant)
	return variant, err
}

func (w *worker) Time(_ context.Context, repeats int) (time.Duration, error) {
	var seconds float64
	err := w.ask("time", map[string]any{"repeats": repeats}, &seconds)
	return time.Duration(seconds * float64(time.Second)), err
}

func (w *worker) Answer() (workload.Answer, error) {
	var values [][]float64 // in the order of the results; null for one that is not finite
	err := w.ask("answer", nil, &values)
	answer := workload.Answer{}
	for i := range min(len(values), len(w.results)) {
		answer[w.results[i].Name] = values[i]
	}
	return answer, err
}

// Close drops the problem, and leaves the process for the next.
func (w *worker) Close() error { return w.ask("unload", nil, new(any)) }
