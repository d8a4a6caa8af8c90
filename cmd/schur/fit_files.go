package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/chart"
	"github.com/schur/schur/cmd/schur/internal/panel"
	"github.com/schur/schur/cmd/schur/internal/source"
	"github.com/schur/schur/internal/draft"
)

// A writer produces a file's content.
type writer = func(io.Writer) error

// plannedFiles are outputs whose paths are known to be good, and whose content comes later.
type plannedFiles map[*draft.File]writer

// plan adds the outputs that the flags ask for.
func (f *fitting) plan(files plannedFiles, study *panel.Study) error {
	add := func(path, wanted string, writers map[string]writer) error {
		write := writers[strings.ToLower(filepath.Ext(path))]
		if write == nil {
			return refuse("%s: cannot be written; wanted a name that ends in %s", path, wanted)
		}
		if source.Same(path, f.table) || source.Same(path, f.at) {
			return refuse("%s is also an input, which the output would replace; give it another name", path)
		}
		file, err := draft.Create(path)
		if err != nil {
			return inputError{err}
		}
		files[file] = write
		return nil
	}
	if f.output != "" {
		if err := add(f.output, ".csv", map[string]writer{".csv": study.WriteCSV}); err != nil {
			return err
		}
	}
	if f.plot == "" {
		return nil
	}
	c := chart.Plan(study)
	return add(f.plot, ".png or .svg", map[string]writer{".png": c.WritePNG, ".svg": c.WriteSVG})
}

// write replaces no file until all are complete.
func (files plannedFiles) write(ctx context.Context) error {
	for file, write := range files {
		if err := file.Fill(ctx, write); err != nil {
			return err
		}
	}
	for file := range files {
		if err := file.Publish(); err != nil {
			return err
		}
	}
	return nil
}

func (files plannedFiles) Close() {
	for file := range files {
		file.Close()
	}
}
