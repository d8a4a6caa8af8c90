// Package catalog describes each operation once: its operands, parameters and results, and the Go
// function that computes them. The command, the conformance suite, the benchmarks and the manual's
// tables all read it. It knows nothing of files or flags, and never writes to an input.
//
// A front end finds an [Operation], poses a [Problem] from shapes alone, binds that to an engine,
// and runs the [Call] on one chunk of members after another.
package catalog

import (
	"slices"

	"github.com/schur/schur/internal/shape"
)

// A Group is some operations under a heading.
type Group struct {
	Title      string
	Operations []*Operation
}

// Processes is the title of the last group.
const Processes = "Gaussian processes"

// Groups holds every operation, in the manual's order.
var Groups = []Group{
	{"Linear algebra", slices.Concat(choleskyOperations, blockOperations, woodburyOperations, adjointOperations)},
	{"Gaussians", slices.Concat(normalOperations, kalmanOperations, seriesOperations, []*Operation{regressOperation}, scoreOperations, productOperations, maximumOperations)},
	{Processes, processOperations},
}

// All returns every operation.
func All() (all []*Operation) {
	for _, group := range Groups {
		all = append(all, group.Operations...)
	}
	return all
}

// Find returns the operation of that name, or nil.
func Find(name string) *Operation {
	for _, op := range All() {
		if op.Name == name {
			return op
		}
	}
	return nil
}

// An Operation is an entry of the catalogue.
type Operation struct {
	Name        string
	Short, Long string
	Example     string // command lines, which a test runs

	Operands   []Operand
	parameters []Parameter
	results    []Result // all but status and condition

	// solvesAgainst names the matrix whose condition number is offered, if there is one.
	solvesAgainst string
	// TrustsCovariances is set if an impossible covariance is noticed only after [Call.CheckCovariances].
	TrustsCovariances bool

	// check, if not nil, runs once the shapes fit. It may refuse the problem, or add the lengths of axes.
	check func(*Problem) error
	bind  binders
}

// An Operand is an input array.
type Operand struct {
	Name   string
	Axes   shape.Axes
	About  string
	Traits Traits

	InsteadOf       string    // an earlier operand: exactly one of the two must be given
	SymmetricUnless Condition // lifts the trait Symmetric
}

// Traits is a set of properties of an operand.
type Traits uint16

// The traits.
const (
	Optional  Traits = 1 << iota
	Repeated         // may be a plain number or have length 1
	Symmetric        // only the lower triangle is read
	Lower            // has zeros above the diagonal
	Gaps             // NaN means not observed
	Wide             // should come in float64 in any precision, as [Call.Wide]
	Centred          // is Wide, and holds coordinates whose origin does not matter
	Placed           // is Wide, and holds coordinates that keep their origin
	Index            // is Wide, and holds whole numbers, which may come as [Call.Index]
	Kept             // is no array, but what an earlier call left in [Call.Kept]; its shape is that of its axes
)

// Is reports whether the operand has any of the traits.
func (o Operand) Is(t Traits) bool { return o.Traits&t != 0 }

// A Result is an output array. Two may share a name if their conditions exclude each other.
type Result struct {
	Name    string
	Axes    shape.Axes
	About   string
	When    Condition // empty for always
	Integer bool
	Kept    bool // like the trait
	// ShapedLike names the operand whose shape a derivative has, even where that is one number for all entries.
	ShapedLike string
}

// A Condition is something about a problem: an operand that is given ("c"), a parameter that is on or
// given ("--general"), a parameter's value ("--of d", "--last false"), or some of those joined by " or " or by " and ".
type Condition string

// Operand returns the one of that name.
func (op *Operation) Operand(name string) (Operand, bool) {
	i := slices.IndexFunc(op.Operands, func(o Operand) bool { return o.Name == name })
	if i < 0 {
		return Operand{}, false
	}
	return op.Operands[i], true
}

// Parameters returns the operation's parameters.
func (op *Operation) Parameters() []Parameter {
	if op.solvesAgainst == "" {
		return op.parameters
	}
	return append(slices.Clip(op.parameters), switchFor("condition", "add an estimate of the condition number", nil))
}

// Results returns all that the operation may give, but for status.
func (op *Operation) Results() []Result {
	all := slices.Clone(op.results)
	if op.solvesAgainst != "" {
		all = append(all, Result{Name: "condition", About: "estimated condition number of " + op.solvesAgainst, When: "--condition"})
	}
	return all
}

// KeepsState reports whether an operand or a result is Kept, so that a front end must hold it in memory.
func (op *Operation) KeepsState() bool {
	return slices.ContainsFunc(op.Operands, func(o Operand) bool { return o.Is(Kept) }) ||
		slices.ContainsFunc(op.results, func(r Result) bool { return r.Kept })
}

// Signature lists the operands in a line: a[n,n], y[n] or rhs[n,k].
func (op *Operation) Signature() (text string) {
	for i, o := range op.Operands {
		if o.InsteadOf != "" {
			text += " or "
		} else if i > 0 {
			text += ", "
		}
		if o.Is(Optional) {
			text += "optional "
		}
		text += o.Axes.Of(o.Name)
	}
	return text
}
