package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
)

// A Problem is an operation with its parameters, and with operands whose shapes agree. It holds no numbers.
type Problem struct {
	Operation *Operation
	Values    Values  // with the defaults filled in
	Inputs    []Input // those given, in the operation's order
	Lengths   shape.Lengths
	Count     int      // of members; 1 if no operand is a batch
	Notes     []string // on what is allowed, but may not be meant
	Whole     bool     // the members cannot be taken a chunk at a time

	given   Values // without the defaults
	counted string // the first operand that is a batch, if any
}

// An Input is an operand that is given.
type Input struct {
	Operand
	Shape, Member shape.Shape // of all of it, and of one member
	Batched       bool
}

// refuse returns an error that wraps engine.ErrOperand.
func refuse(format string, args ...any) error { return run.BadOperand(format, args...) }

// Pose checks that the operands and parameters are the ones wanted, and fit each other. An operand
// with one more leading axis than it declares is a batch.
func (op *Operation) Pose(shapes map[string]shape.Shape, values Values) (*Problem, error) {
	p := &Problem{Operation: op, Values: Values{}, Count: 1, given: values}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		if _, known := op.Operand(name); !known {
			return nil, refuse("%q is an unknown operand; wanted %s", name, op.Signature())
		}
	}
	for _, o := range op.Operands {
		if err := op.checkPresence(o, shapes); err != nil {
			return nil, err
		}
		if given, present := shapes[o.Name]; present {
			if err := p.add(o, given); err != nil {
				return nil, err
			}
		}
	}
	if err := p.fitInputs(); err != nil {
		return nil, err
	}
	if err := p.take(values); err != nil {
		return nil, err
	}
	if op.check != nil {
		return p, op.check(p)
	}
	return p, nil
}

// checkPresence requires exactly one of o and the operands that may stand instead of it.
func (op *Operation) checkPresence(o Operand, shapes map[string]shape.Shape) error {
	var wanted, given []string
	for _, other := range op.Operands {
		if other.Name == o.Name || other.InsteadOf == o.Name {
			wanted = append(wanted, other.Axes.Of(other.Name))
			if _, present := shapes[other.Name]; present {
				given = append(given, other.Name)
			}
		}
	}
	switch {
	case len(given) > 1:
		return refuse("%s are given together; wanted only one of them", strings.Join(given, " and "))
	case len(given) == 0 && o.InsteadOf == "" && !o.Is(Optional):
		return refuse("%s is missing; wanted %s", strings.Join(wanted, " or "), op.Signature())
	}
	return nil
}

// add tells a batch from a shared operand, by its number of axes alone.
func (p *Problem) add(o Operand, given shape.Shape) error {
	in := Input{Operand: o, Shape: given, Member: given}
	switch rank := o.Axes.Rank(); {
	case len(given) == rank, len(given) == 0 && o.Is(Repeated):
	case len(given) != rank+1:
		batch := shape.Axes(strings.TrimSuffix("members,"+string(o.Axes), ","))
		return refuse("%v; wanted %s, or a batch %s", in, o.Axes.Of(o.Name), batch.Of(o.Name))
	case p.Batched() && given[0] != p.Count:
		return refuse("batch sizes differ: %s has %d members, but %s has %d", p.counted, p.Count, o.Name, given[0])
	default:
		in.Member, in.Batched = given[1:], true
		if !p.Batched() {
			p.Count, p.counted = given[0], o.Name
		}
	}
	p.Inputs = append(p.Inputs, in)
	return nil
}

// fitInputs takes the operands that repeat last, so that a misfit is blamed on them.
func (p *Problem) fitInputs() error {
	for _, repeats := range []bool{false, true} {
		for _, in := range p.Inputs {
			if in.Is(Repeated) != repeats || repeats && in.Member.Size() == 1 {
				continue
			}
			switch misfit, wanted := p.Lengths.Fit(in.Name, in.Axes, in.Member), in.Axes.Of(in.Name); {
			case misfit == nil:
			case misfit.NotSquare:
				return refuse("%v, which is not square; wanted %s", in, wanted)
			default:
				return refuse("%v; wanted %s with %s = %d, from %s", in, wanted, misfit.Wanted.Axis, misfit.Wanted.Value, misfit.Wanted.From)
			}
		}
	}
	return nil
}

// take checks the parameters, and records the lengths that they give.
func (p *Problem) take(values Values) error {
	parameters := p.Operation.Parameters()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(parameters, func(known Parameter) bool { return known.Name == name }) {
			return refuse("%s has no parameter --%s", p.Operation.Name, name)
		}
	}
	for _, parameter := range parameters {
		value := values[parameter.Name]
		if value == nil {
			if value = parameter.Default; value == nil {
				continue
			}
		}
		if err := parameter.check(value); err != nil {
			return err
		}
		p.Values[parameter.Name] = value
		if length, isCount := value.(int); parameter.axis != "" {
			if !isCount {
				length = len(value.([]int))
			}
			p.measure(parameter.axis, "--"+parameter.Name, length)
		}
	}
	return nil
}

// measure records the length of an axis that no operand gives.
func (p *Problem) measure(axis, from string, length int) {
	p.Lengths = append(p.Lengths, shape.Length{Axis: axis, From: from, Value: length})
}

// Batched reports whether any operand is a batch, and so every result.
func (p *Problem) Batched() bool { return p.counted != "" }

// Input returns the operand of that name, or nil if it is not given.
func (p *Problem) Input(name string) *Input {
	if i := slices.IndexFunc(p.Inputs, func(in Input) bool { return in.Name == name }); i >= 0 {
		return &p.Inputs[i]
	}
	return nil
}

// Holds reports whether the condition is true of the problem.
func (p *Problem) Holds(c Condition) bool {
	if either, other, two := strings.Cut(string(c), " or "); two {
		return p.Holds(Condition(either)) || p.Holds(Condition(other))
	}
	if first, rest, two := strings.Cut(string(c), " and "); two {
		return p.Holds(Condition(first)) && p.Holds(Condition(rest))
	}
	parameter, isParameter := strings.CutPrefix(string(c), "--")
	if !isParameter {
		return p.Input(string(c)) != nil
	}
	name, wanted, hasValue := strings.Cut(parameter, " ")
	if hasValue {
		return fmt.Sprint(p.Values[name]) == wanted
	}
	on, isSwitch := p.Values[name].(bool)
	return on || !isSwitch && p.Values[name] != nil
}

// Results returns those that the problem asks for. [Problem.Lengths] gives their shapes.
func (p *Problem) Results() []Result {
	results := slices.DeleteFunc(p.Operation.Results(), func(r Result) bool { return r.When != "" && !p.Holds(r.When) })
	for i, r := range results {
		if like := p.Input(r.ShapedLike); like != nil && like.Is(Repeated) && like.Member.Size() == 1 {
			results[i].Axes = shape.Axes(like.Member.Join(","))
		}
	}
	return results
}

// String says what the input is, to begin a refusal.
func (in Input) String() string {
	switch {
	case len(in.Shape) == 0:
		return in.Name + " is one number"
	case in.Batched:
		return fmt.Sprintf("%s is a batch of %d with shape %v", in.Name, in.Shape[0], in.Member)
	default:
		return fmt.Sprintf("%s has shape %v", in.Name, in.Shape)
	}
}

// Keeps reports whether one of the results is Kept.
func (p *Problem) Keeps() bool {
	return slices.ContainsFunc(p.Operation.results, func(r Result) bool { return r.Kept })
}
