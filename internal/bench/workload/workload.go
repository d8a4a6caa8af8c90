// Package workload describes what is timed: each operation's random operands, how the engine
// is asked to solve them, and what the answer must be.
package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schur/schur/internal/bench/loop"
)

// Size is the order of a problem, and its second dimension, which is 0 if it has none.
type Size struct {
	N int `json:"n"`
	M int `json:"m,omitempty"`
}

func (s Size) String() string {
	if s.M == 0 {
		return fmt.Sprintf("n=%d", s.N)
	}
	return fmt.Sprintf("n=%d m=%d", s.N, s.M)
}

// An Operation is one kind of work, at any size.
type Operation struct {
	Name  string
	Sizes []Size // that are measured by default, in rising order
	// Loop is the plain gonum code for it, if there is any. It takes the operands, and gives
	// the results, in the order in which they are listed here.
	Loop loop.Maker

	operands []operand
	indexed  bool // a member's answer depends on its place in the batch
	float64  binder[float64]
	float32  binder[float32]
}

// At returns the operation's size with order n and, if it has a second dimension, m.
func (op *Operation) At(n, m int) Size {
	if op.Sizes[0].M == 0 {
		m = 0
	}
	return Size{n, m}
}

// Operations lists all there are.
var Operations = slices.Concat(linearAlgebra)

// Names returns the names of all operations.
func Names() []string {
	var names []string
	for _, op := range Operations {
		names = append(names, op.Name)
	}
	return names
}

// Find returns the operation with that name.
func Find(name string) (*Operation, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no operation %q; wanted one of %s", name, strings.Join(Names(), ", "))
	}
	return Operations[i], nil
}
