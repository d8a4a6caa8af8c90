package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/internal/bench"
)

func batchName(s bench.Sweep) string {
	if s.Batch == bench.Full {
		return "a full batch"
	}
	return plural(s.Batch, "member")
}

func sweepTable(s bench.Sweep) table {
	t := table{title: fmt.Sprintf("%s, m = %d, %s", s.Name, s.M, batchName(s))}
	last := "auto"
	if slices.ContainsFunc(s.Points, func(p bench.Point) bool { return p.Gap > 0 }) {
		last = "gap"
	}
	t.rows = [][]string{{"n", s.Sides[bench.Cubic], "", "memory", "error", s.Sides[bench.Linear], "", "memory", "error", "speed-up", last}}
	var conditions string
	for _, p := range s.Points {
		row := []string{strconv.Itoa(p.N)}
		for side, m := range p.Sides {
			if m == nil {
				row = append(row, p.Skipped[side], "", "", "")
				continue
			}
			row, conditions = append(row, seconds(m.Median), spread(m), bytes(m.Memory), distance(m.Error)), ", "+setupName(m)
		}
		t.rows = append(t.rows, append(row, times(p.Speedup()), verdict(s, p)))
	}
	t.title += conditions
	t.notes = slices.DeleteFunc([]string{growth(s) + crossover(s), choices(s), skips(s)}, func(note string) bool { return note == "" })
	return t
}

func setupName(m *bench.Measurement) string {
	if m.Threads == 0 {
		return m.Precision
	}
	return m.Precision + ", " + plural(m.Threads, "thread")
}

func verdict(s bench.Sweep, p bench.Point) string {
	switch regret := s.Regret(p); {
	case p.Gap > 0:
		return fmt.Sprintf("%.0f%%", 100*p.Gap)
	case regret > 1:
		return fmt.Sprintf("%s ✗", p.Auto)
	case regret == 1:
		return fmt.Sprintf("%s ✓", p.Auto)
	}
	return p.Auto + "  "
}

func growth(s bench.Sweep) string {
	var fits []string
	for side, k := range s.Exponents {
		if k != 0 {
			fits = append(fits, fmt.Sprintf("n^%.2f (%s)", k, s.Sides[side]))
		}
	}
	if fits == nil {
		return ""
	}
	return "Time grows as " + strings.Join(fits, " and ") + ". "
}

func crossover(s bench.Sweep) string {
	if s.Crossover == 0 {
		return "No crossover lies within these sizes."
	}
	return fmt.Sprintf("The crossover is near n = %.0f.", s.Crossover)
}

func choices(s bench.Sweep) string {
	compared, right, worst, where := 0, 0, 1.0, 0
	for _, p := range s.Points {
		regret := s.Regret(p)
		if regret > 0 {
			compared++
		}
		if regret == 1 {
			right++
		}
		if regret > worst {
			worst, where = regret, p.N
		}
	}
	if compared == 0 {
		return ""
	}
	text := fmt.Sprintf("auto chose the faster path at %d of %s", right, plural(compared, "size"))
	if right < compared {
		text += fmt.Sprintf("; its worst choice cost %s, at n = %d", times(worst), where)
	}
	return text + "."
}

func skips(s bench.Sweep) string {
	var notes []string
	for side, name := range s.Sides {
		if i := slices.IndexFunc(s.Points, func(p bench.Point) bool { return p.Sides[side] == nil }); i >= 0 {
			notes = append(notes, fmt.Sprintf("%s from n = %d (%s)", name, s.Points[i].N, s.Points[i].Skipped[side]))
		}
	}
	if notes == nil {
		return ""
	}
	return "Skipped " + strings.Join(notes, " and ") + "; --limit sets how long a call may take."
}
