package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/npy"
)

// A result is shown up to this many rows and columns.
const shownRows, shownColumns = 4, 5

// summarise writes a few lines for a person: what ran and how it went, then the first values.
func summarise(ctx context.Context, w io.Writer, p *problem, out *outcome) error {
	head := [][]string{
		{p.Operation.Name, describeMembers(p, out.failures.Total)},
		{"backend", out.backend + ", " + p.precision},
	}
	if p.backend == "auto" && !strings.HasPrefix(out.backend, "cuda") {
		head = append(head, whyNoGPU(p.precision)...)
	}
	if out.path != engine.Auto {
		head = append(head, []string{"path", out.path.String()})
	}
	if out.redone > 0 {
		head = append(head, []string{"redone", fmt.Sprintf("%d of %d, which needed more than the fast method", out.redone, p.Count)})
	}
	if out.widened > 0 {
		head = append(head, []string{"in float64", fmt.Sprintf("%d of %d, whose points or readings float32 would blur", out.widened, p.Count)})
	}
	head = append(head, []string{"time", describeTime(out.elapsed, p.Count)})

	var values [][]string
	for _, array := range out.results[:len(out.results)-1] {
		rows, err := firstValues(ctx, array)
		if err != nil {
			return err
		}
		values = append(values, rows...)
	}
	paragraphs := []string{columns(head), columns(values)}
	if name := p.Operation.Name; name == "solve" || name == "woodbury" {
		remark, err := compareEvidence(ctx, p, out)
		if err != nil {
			return err
		}
		if remark != "" {
			paragraphs = append(paragraphs, remark)
		}
	}
	_, err := fmt.Fprintf(w, "%s\n\nFor all the values, add -o FILE.npz or --json.\n", strings.Join(paragraphs, "\n\n"))
	return err
}

func describeMembers(p *problem, failed int) string {
	text := fmt.Sprintf("%d members, %d failed", p.Count, failed)
	if p.Count == 1 {
		text = strings.Replace(text, "members", "member", 1)
	}
	var lengths []string
	for _, l := range p.Lengths {
		lengths = append(lengths, fmt.Sprintf("%s = %d", l.Axis, l.Value))
	}
	if lengths != nil {
		text += " (" + strings.Join(lengths, ", ") + ")"
	}
	return text
}

func describeTime(total time.Duration, members int) string {
	text := describeSeconds(total.Seconds())
	if members > 1 {
		text += ", " + describeSeconds(total.Seconds()/float64(members)) + " per member"
	}
	return text
}

func describeSeconds(t float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for t < 0.9995 && len(units) > 1 {
		t, units = t*1000, units[1:]
	}
	if t >= 100 {
		return fmt.Sprintf("%.0f %s", t, units[0])
	}
	return fmt.Sprintf("%.3g %s", t, units[0])
}

// firstValues returns the top left corner of a result, as rows along its last axis.
func firstValues(ctx context.Context, array *npy.Array) ([][]string, error) {
	label, width := array.Name, 1
	if len(array.Shape) > 0 {
		label, width = label+array.Shape.String(), array.Shape[len(array.Shape)-1]
	}
	if array.Shape.Size() == 0 {
		return [][]string{{label, "empty"}}, nil
	}
	height := array.Shape.Size() / width
	read := width
	if height == 1 {
		read = min(width, shownColumns)
	}
	row, reader := make([]float64, read), array.Reader()
	var rows [][]string
	for range min(height, shownRows) {
		if err := npy.Read(ctx, reader, row); err != nil {
			return nil, err
		}
		cells := []string{label}
		for _, value := range row[:min(width, shownColumns)] {
			cells = append(cells, describeValue(value))
		}
		if width > shownColumns {
			cells = append(cells, "…")
		}
		rows, label = append(rows, cells), ""
	}
	if height > shownRows {
		rows = append(rows, []string{"", " …"})
	}
	return rows, nil
}

// describeValue gives six digits, after a space where there is no sign.
func describeValue(value float64) string {
	if math.IsNaN(value) {
		return " NaN"
	}
	return fmt.Sprintf("% .6g", value)
}
