// Package render writes a benchmark's report: for a terminal, as JSON, for benchstat, or as a page with plots.
package render

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// A table is a part of a report, in words.
type table struct {
	title string
	rows  [][]string // the first names the columns
	words int        // how many of the first columns are text, and so flush left
	notes []string
}

func tables(r *bench.Report) []table {
	var all []table
	for _, s := range r.Sweeps {
		all = append(all, sweepTable(s))
	}
	if r.Ceilings != nil {
		all = append(all, ceilingTable(r.Ceilings))
	}
	if r.Throughput != nil {
		all = append(all, throughputTable(r))
	}
	if r.Peers != nil {
		all = append(all, peerTable(r.Peers))
	}
	return all
}

// Text writes the report for a terminal.
func Text(w io.Writer, r *bench.Report) error {
	paragraphs := []string{strings.Join(preamble(r), "\n")}
	for _, t := range tables(r) {
		lines := []string{t.title}
		for _, row := range t.aligned() {
			lines = append(lines, strings.TrimRight("  "+strings.Join(row, "  "), " "))
		}
		paragraphs = append(paragraphs, strings.Join(append(lines, t.notes...), "\n"))
	}
	_, err := fmt.Fprintln(w, strings.Join(paragraphs, "\n\n"))
	return err
}

// aligned returns the rows with every cell padded to its column's width.
func (t table) aligned() [][]string {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for i := range t.words {
		widths[i] *= -1
	}
	padded := make([][]string, len(t.rows))
	for r, row := range t.rows {
		for i, cell := range row {
			padded[r] = append(padded[r], fmt.Sprintf("%*s", widths[i], cell))
		}
	}
	return padded
}

func preamble(r *bench.Report) []string {
	m := r.Machine
	return append([]string{
		fmt.Sprintf("Machine: %s, %s, %d MiB of cache, %s/%s", m.Processor, plural(m.Cores, "core"), m.CacheBytes>>20, m.OS, m.Arch),
		"Backends: " + strings.Join(m.Backends, ", "),
		"Software: " + strings.Join(m.Software, ", "),
		fmt.Sprintf("Times are per member: the median of up to %s, ± half their range. A full batch is %d MiB.",
			plural(r.Method.Rounds, "interleaved sample"), r.Method.BatchBytes>>20),
	}, r.Notes...)
}
