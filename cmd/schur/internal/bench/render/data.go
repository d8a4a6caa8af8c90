package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// JSON writes the whole report, with every sample.
func JSON(w io.Writer, r *bench.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Benchstat writes Go's benchmark format, with a line for each sample. An "op" is one member.
func Benchstat(w io.Writer, r *bench.Report) error {
	var text strings.Builder
	fmt.Fprintf(&text, "goos: %s\ngoarch: %s\npkg: schur\ncpu: %s\n", r.Machine.OS, r.Machine.Arch, r.Machine.Processor)
	lines := func(group string, m *bench.Measurement) {
		if !m.Timed() {
			return
		}
		name := fmt.Sprintf("Benchmark%s/op=%s/n=%d/m=%d/by=%s/precision=%s/threads=%d", group, m.Operation, m.N, m.M,
			strings.ReplaceAll(m.Contender, " ", "_"), m.Precision, m.Threads)
		for _, sample := range m.Samples {
			fmt.Fprintf(&text, "%s %d %.6g ns/op\n", name, m.Count*m.Repeats, sample*1e9)
		}
	}
	for _, s := range r.Sweeps {
		for _, p := range s.Points {
			for _, m := range p.Sides {
				lines("Paths/batch="+batchWord(s), m)
			}
		}
	}
	for _, m := range r.Throughput {
		lines("Throughput", m)
	}
	for _, race := range r.Peers {
		for _, m := range race {
			lines("Peers", m)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func batchWord(s bench.Sweep) string {
	if s.Batch == bench.Full {
		return "full"
	}
	return fmt.Sprint(s.Batch)
}
