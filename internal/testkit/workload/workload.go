// Package workload describes what is timed: random operands for operations of the catalogue, and
// what the answer must be.
package workload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/testkit/loop"
)

// Size is the order of a problem, and its second dimension, which is 0 if it has none.
type Size struct {
	N int `json:"n"`
	M int `json:"m,omitempty"`
}

// Short gives the size as "16" or "1024x32". It is empty for an operation on scalars.
func (s Size) Short() string {
	switch {
	case s.N == 0:
		return ""
	case s.M == 0:
		return strconv.Itoa(s.N)
	}
	return fmt.Sprintf("%dx%d", s.N, s.M)
}

// Row names an operation at this size, as Tasks reads it.
func (s Size) Row(operation string) string { return strings.TrimSuffix(operation+":"+s.Short(), ":") }

// An Operation is one kind of work, at any size.
type Operation struct {
	Name  string
	Sizes []Size // that are measured by default, in rising order
	// Loop is the plain gonum code for it, if there is any. It takes the operands, and gives
	// the results, in the order in which they are listed here.
	Loop loop.Maker

	operands []operand
	indexed  bool // a member's answer depends on its place in the batch

	calls  string                    // the entry of the catalogue, if that has another name
	values func(Size) catalog.Values // its parameters, if any
}

func setting(name string, value any) func(Size) catalog.Values {
	return func(Size) catalog.Values { return catalog.Values{name: value} }
}

// Operations lists all there are.
var Operations = slices.Concat(linearAlgebra, gaussians, processes)

// Names returns the names of all operations.
func Names() []string {
	var names []string
	for _, op := range Operations {
		names = append(names, op.Name)
	}
	return names
}

// Tasks returns what rows such as "solve", "solve:16" and "woodbury:1024x32" name. An operation
// without a size stands for its default sizes.
func Tasks(rows ...string) (tasks []Task, err error) {
	for _, row := range rows {
		name, size, sized := strings.Cut(row, ":")
		i := slices.Index(Names(), name)
		if i < 0 {
			return nil, fmt.Errorf("there is no operation %q; wanted one of %s", name, strings.Join(Names(), ", "))
		}
		op, sizes := Operations[i], Operations[i].Sizes
		if sized {
			if sizes, err = op.parse(size); err != nil {
				return nil, fmt.Errorf("%s: %w", row, err)
			}
		}
		for _, size := range sizes {
			tasks = append(tasks, Task{Operation: op, Size: size})
		}
	}
	return tasks, nil
}

func (op *Operation) parse(text string) ([]Size, error) {
	example := op.Sizes[0]
	if example.N == 0 {
		return nil, errors.New("its operands are scalars, so it takes no size")
	}
	var lengths [2]int
	words, wanted := strings.Split(text, "x"), strings.Split(example.Short(), "x")
	for i, word := range words {
		length, err := strconv.ParseInt(word, 10, 32)
		if err != nil || length < 1 || len(words) != len(wanted) {
			return nil, fmt.Errorf("wanted a size such as %s:%s", op.Name, example.Short())
		}
		lengths[i] = int(length)
	}
	return []Size{{lengths[0], lengths[1]}}, nil
}
