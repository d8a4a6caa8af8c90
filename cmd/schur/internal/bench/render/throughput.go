package render

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

func ceilingTable(ceilings []bench.Ceiling) table {
	t := table{title: "Ceilings", words: 2}
	t.rows = [][]string{{"precision", "hardware", "FMA GFLOP/s", "memory GB/s", "upload GB/s", "download GB/s"}}
	for _, c := range ceilings {
		t.rows = append(t.rows, []string{c.Precision, hardware(c.Conditions), giga(c.Flops), giga(c.Memory), giga(c.Upload), giga(c.Download)})
	}
	if !slices.ContainsFunc(ceilings, func(c bench.Ceiling) bool { return c.Upload > 0 }) {
		for i, row := range t.rows {
			t.rows[i] = row[:len(row)-2]
		}
	}
	return t
}

func throughputTable(r *bench.Report) table {
	t := table{title: "Throughput", words: 4}
	t.rows = [][]string{{"problem", "backend", "precision", "hardware", "members", "time", "", "GFLOP/s", "GB/s", "of ceiling", "error"}}
	previous := ""
	for _, m := range r.Throughput {
		name, where, speed := m.Row(m.Operation), hardware(m.Conditions), []string{absent, "", absent, absent, absent}
		if m.Timed() {
			speed = []string{seconds(m.Median), spread(m), giga(m.Flops / m.Median), giga(m.Bytes / m.Median), absent}
		} else {
			where, t.notes = "simulator", []string{"The simulator is no GPU: its answers are checked, and it is not timed."}
		}
		if share, bound := r.Share(m); share > 0 {
			speed[len(speed)-1] = fmt.Sprintf("%.0f%% %-6s", 100*share, bound)
		}
		row := []string{name, m.Contender, m.Precision, where, strconv.Itoa(m.Count)}
		if name == previous {
			row[0] = ""
		}
		t.rows, previous = append(t.rows, slices.Concat(row, speed, []string{distance(m.Error)})), name
	}
	return t
}
