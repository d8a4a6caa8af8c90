// Package bench measures the engine: one path against another, throughput against the hardware's
// ceilings, and the engine against other programs. docs/benchmark.md describes the method.
package bench

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/schur/schur/internal/testkit/workload"
)

// A Method says how to time.
type Method struct {
	Rounds int `json:"rounds"`
	// Sample is the least that a sample lasts: a shorter call is repeated.
	Sample time.Duration `json:"sample_ns"`
	// Patience, unless 0, ends a contender's rounds early, once its samples have taken that long.
	Patience time.Duration `json:"patience_ns"`
	// BatchBytes is the size of a full batch's operands and results.
	BatchBytes int `json:"batch_bytes"`
	// Progress, if not nil, is told what is about to be measured.
	Progress func(what string) `json:"-"`
}

// DefaultMethod returns a method whose batches are twice the size of the machine's largest cache, or more.
func DefaultMethod(machine Machine) Method {
	return Method{Rounds: 5, Sample: 5 * time.Millisecond, Patience: time.Second, BatchBytes: max(64<<20, 2*machine.CacheBytes)}
}

// Announce reports progress.
func (m Method) Announce(what string) {
	if m.Progress != nil {
		m.Progress(what)
	}
}

// FullBatch returns a problem with enough members to overflow the cache. Where arithmetic so
// outweighs the operands that the cache cannot help, it has fewer. The threads get equal shares.
func (m Method) FullBatch(ctx context.Context, task workload.Task, s Setup) (*workload.Problem, error) {
	const flopsPerByte = 16
	one, err := task.Generate(ctx, 1)
	if err != nil {
		return nil, err
	}
	_, operands := task.Entries()
	entries := operands + one.ResultEntries()
	count := int(float64(m.BatchBytes) / max(entries*float64(s.Element.Bytes()), one.Flops()/flopsPerByte) * s.batchScale())
	threads := runtime.GOMAXPROCS(0)
	if count <= 1 {
		return one, nil
	}
	if count > threads {
		count += (threads - count%threads) % threads
	}
	return task.Generate(ctx, count)
}

// A Report is all that a run found.
type Report struct {
	Machine Machine `json:"machine"`
	Method  Method  `json:"method"`
	Sweeps  []Sweep `json:"sweeps,omitempty"`

	Ceilings   []Ceiling      `json:"ceilings,omitempty"`
	Throughput []*Measurement `json:"throughput,omitempty"`

	// Peers has a list for each problem, with schur first.
	Peers [][]*Measurement `json:"peers,omitempty"`
	Notes []string         `json:"notes,omitempty"`
}

// Conditions say which hardware was at work.
type Conditions struct {
	Precision string `json:"precision"`
	Threads   int    `json:"threads,omitempty"` // 0 on a GPU
}

// A Measurement is one contender's result on one problem.
type Measurement struct {
	Operation string `json:"operation"`
	workload.Size
	Contender string `json:"contender"`
	Conditions
	Count   int `json:"count"`   // of members in a call
	Repeats int `json:"repeats"` // calls in a sample

	// Samples, and their Median, are in seconds per member. A contender that was only checked has none.
	Samples []float64 `json:"samples"`
	Median  float64   `json:"median"`
	// Spread is half the range of the samples, as a share of the median.
	Spread float64 `json:"spread"`
	// Error is the worst of any sample, relative to the size of the result.
	Error float64 `json:"error"`

	// Flops and Bytes are what one member must compute and move.
	Flops float64 `json:"flops"`
	Bytes float64 `json:"bytes"`
	// Uploaded and Downloaded are its bytes that cross to and from a GPU within the time.
	Uploaded   float64 `json:"uploaded,omitempty"`
	Downloaded float64 `json:"downloaded,omitempty"`
	// Memory is how many bytes the first call allocated, for results and workspace; 0 if unknown.
	Memory int    `json:"memory,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Timed reports whether there is a time to show.
func (m *Measurement) Timed() bool { return m != nil && len(m.Samples) > 0 }

func (m *Measurement) add(secondsPerMember float64) {
	m.Samples = append(m.Samples, secondsPerMember)
	sorted, n := slices.Sorted(slices.Values(m.Samples)), len(m.Samples)
	m.Median = (sorted[(n-1)/2] + sorted[n/2]) / 2
	m.Spread = (sorted[n-1] - sorted[0]) / 2 / m.Median
}
