package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// Folder writes, into a folder that exists, report.md and its plots, results.json and benchstat.txt.
func Folder(dir string, r *bench.Report) error {
	pictures := figures(r)
	files := map[string]func(io.Writer, *bench.Report) error{
		"results.json": JSON, "benchstat.txt": Benchstat,
		"report.md": func(w io.Writer, r *bench.Report) error { return markdown(w, r, pictures) },
	}
	for _, f := range pictures {
		files[f.file] = func(w io.Writer, _ *bench.Report) error { return f.writePNG(w) }
	}
	for name, write := range files {
		var contents strings.Builder
		if err := write(&contents, r); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents.String()), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func markdown(w io.Writer, r *bench.Report, pictures []figure) error {
	paragraphs := []string{"# Benchmark of " + r.Machine.Date.Format("2 January 2006"), "- " + strings.Join(preamble(r), "\n- ")}
	for _, f := range pictures {
		paragraphs = append(paragraphs, fmt.Sprintf("![%s](%s)", f.about, f.file))
	}
	for _, t := range tables(r) {
		var lines []string
		for i, row := range t.aligned() {
			if lines = append(lines, "| "+strings.Join(row, " | ")+" |"); i == 0 {
				lines = append(lines, "|"+strings.Repeat("---|", t.words)+strings.Repeat("--:|", len(row)-t.words))
			}
		}
		paragraphs = append(paragraphs, "## "+t.title, strings.Join(lines, "\n"))
		if t.notes != nil {
			paragraphs = append(paragraphs, strings.Join(t.notes, "\n"))
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(paragraphs, "\n\n"))
	return err
}
