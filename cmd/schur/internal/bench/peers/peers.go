// Package peers times schur beside other programs. All but the gonum loop run in Python
// processes, which bench/peers/worker.py serves.
package peers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/workload"
)

// Gonum is the peer that runs in this process.
const Gonum = "gonum"

// A Meeting says who competes, and how.
type Meeting struct {
	Setup bench.Setup // schur's; the peers get the same device, precision and threads
	// Peers holds Gonum, or the NAME of a module peer_NAME.py beside the worker's script.
	Peers []string
	// Worker is the interpreter and the script.
	Worker []string
	Stderr io.Writer // of the workers
}

// Hold races schur and the peers on each task, and adds the results to the report.
// A peer that cannot run here is noted there; if none can, that is an error.
func (m Meeting) Hold(ctx context.Context, r *bench.Report, tasks []workload.Task) (err error) {
	if m.Setup.Simulated {
		return bench.ErrSimulated
	}
	scratch, err := os.MkdirTemp("", "schur-peers-")
	if err != nil {
		return err
	}
	var workers []*worker
	defer func() {
		for _, w := range workers {
			w.stop()
		}
		err = errors.Join(ctx.Err(), err, os.RemoveAll(scratch))
	}()
	for _, name := range m.Peers {
		if name == Gonum {
			continue
		}
		r.Method.Announce("starting " + name)
		w, err := m.start(ctx, name)
		if err != nil {
			return err
		}
		workers, r.Machine.Software = append(workers, w), append(r.Machine.Software, w.Software...)
		if w.Missing != "" {
			r.Notes = append(r.Notes, fmt.Sprintf("Skipped %s: %s.", name, w.Missing))
		}
	}
	for _, task := range tasks {
		r.Method.Announce(task.String())
		results, err := m.race(ctx, r.Method, task, workers, filepath.Join(scratch, "operands.npz"))
		if err != nil {
			return err
		}
		if results == nil {
			r.Notes = append(r.Notes, fmt.Sprintf("Skipped %v: no peer here has it.", task))
		} else {
			r.Peers = append(r.Peers, results)
		}
	}
	if r.Peers == nil {
		return fmt.Errorf("nothing was compared: %v", r.Notes)
	}
	return nil
}

// race returns nil if schur has no rival on the task.
func (m Meeting) race(ctx context.Context, method bench.Method, task workload.Task, workers []*worker, file string) ([]*bench.Measurement, error) {
	able := slices.DeleteFunc(slices.Clone(workers), func(w *worker) bool { return !slices.Contains(w.Operations, task.Name) })
	looping := slices.Contains(m.Peers, Gonum) && task.Loop != nil && m.Setup.Element == program.Float64 && !m.Setup.OnGPU()
	if len(able) == 0 && !looping {
		return nil, nil
	}
	p, err := method.FullBatch(ctx, task, m.Setup)
	if err == nil && len(able) > 0 {
		err = save(ctx, p, file)
	}
	if err != nil {
		return nil, err
	}
	entries := []bench.Entry{m.Setup.Enter(p).Named("schur")}
	if looping {
		entries = append(entries, func(context.Context) (bench.Contender, error) {
			return m.contender(Gonum, p, bench.Local{Solver: p.Looping(m.Setup.Threads), Threads: m.Setup.Threads}), nil
		})
	}
	for _, w := range able {
		variant, err := w.load(p, file)
		if err != nil {
			return nil, err
		}
		if variant != nil {
			c := m.contender(w.Name, p, w)
			c.Note = *variant
			entries = append(entries, func(context.Context) (bench.Contender, error) { return c, nil })
		}
	}
	if len(entries) == 1 {
		return nil, nil
	}
	return method.Race(ctx, entries...)
}

func (m Meeting) contender(name string, p *workload.Problem, runner bench.Runner) bench.Contender {
	return bench.Contender{Runner: runner, Problem: p, Name: name, Element: m.Setup.Element, Threads: m.Setup.Threads}
}

// save writes each operand as [count, rows, cols] or, if it is shared, as [rows, cols].
func save(ctx context.Context, p *workload.Problem, path string) error {
	var arrays []*npy.Array
	for _, a := range p.Operands {
		shape := npy.Shape{p.Count, a.Rows, a.Cols}
		if a.Shared {
			shape = shape[1:]
		}
		arrays = append(arrays, npy.New(a.Name, shape, a.Data))
	}
	file, err := arrayfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Commit(ctx, arrays)
}
