package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

func batchName(s bench.Sweep) string {
	if s.Batch == bench.Full {
		return "a full batch"
	}
	return fmt.Sprint("a batch of ", s.Batch)
}

func sweepTable(s bench.Sweep) table {
	t := table{title: fmt.Sprintf("%s, m = %d, %s", s.Name, s.M, batchName(s))}
	last, aboutLast := "auto", choices(s)
	if slices.ContainsFunc(s.Points, func(p bench.Point) bool { return p.Gap > 0 }) {
		last, aboutLast = "gap", "The two are different models: the gap is how far their posterior means are apart."
	}
	// In a full batch, each side has as many members as suit it.
	details := []string{"", "error", "memory", "members"}
	if s.Batch != bench.Full {
		details = details[:len(details)-1]
	}
	t.rows = [][]string{slices.Concat([]string{"n"}, s.Sides[:1], details, s.Sides[1:], details, []string{"speed-up", last})}
	var conditions string
	for _, p := range s.Points {
		row := []string{strconv.Itoa(p.N)}
		for side, m := range p.Sides {
			cells := []string{p.Skipped[side], "", "", "", ""}
			if m != nil {
				cells = []string{seconds(m.Median), spread(m), distance(m.Error), bytes(m.Memory), strconv.Itoa(m.Count)}
				conditions = ", " + conditionsName(m.Conditions)
			}
			row = append(row, cells[:1+len(details)]...)
		}
		t.rows = append(t.rows, append(row, times(p.Speedup()), verdict(s, p)))
	}
	t.title += conditions
	t.notes = slices.DeleteFunc([]string{growth(s) + crossover(s), aboutLast, skips(s)}, func(note string) bool { return note == "" })
	return t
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
