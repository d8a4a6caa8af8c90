package panel

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// ReadTargets reads the rows at which to predict from p. They need no column of groups, or of known errors.
func (p *Panel) ReadTargets(text string, dialect table.Dialect) (*Panel, error) {
	t, names, err := p.findTargets(text, dialect)
	if err != nil {
		return nil, err
	}
	if !isWhole(p.Error) && len(t.Header) > len(p.X) {
		names.Error = p.Error
	}
	targets, err := fromTable(t, dialect, names)
	if err != nil {
		return nil, err
	}
	kinds := map[bool]string{false: "numbers", true: "dates"}
	for k, x := range targets.Inputs {
		if wanted := p.Inputs[k].Dates; x.Dates != wanted {
			return nil, fmt.Errorf("column %q holds %s; wanted %s, as in the readings", targets.X[k], kinds[x.Dates], kinds[wanted])
		}
	}
	return targets, nil
}

// findTargets seeks the columns by the names that the readings have for them. Those that were asked
// for by number may also have those numbers, or be all that the table has.
func (p *Panel) findTargets(text string, dialect table.Dialect) (*table.Table, Names, error) {
	parse := func(group string, x []string) (*table.Table, Names, error) {
		dialect.Labels = group
		t, err := table.ParseNamed(text, dialect, x)
		return t, Names{Group: group, X: x}, err
	}
	t, names, err := parse(p.Group, p.X)
	if !table.IsAbsentColumn(err) || !slices.ContainsFunc(p.asked.X, isWhole) {
		return t, names, err
	}
	if t, names, err = parse(p.asked.Group, p.asked.X); !table.IsAbsentColumn(err) {
		return t, names, err
	}
	inOrder := make([]string, len(p.X))
	for k := range inOrder {
		inOrder[k] = strconv.Itoa(k + 1)
	}
	if t, names, other := parse("", inOrder); !table.IsAbsentColumn(other) && (other != nil || len(t.Header) == len(inOrder)) {
		return t, names, other
	}
	return nil, Names{}, err
}

func isWhole(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}
