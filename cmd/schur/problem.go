package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
)

// A problem is an operation with operands whose shapes agree. No values have been read.
type problem struct {
	*settings
	op    *operation
	flags *pflag.FlagSet

	inputs  []input // those given, in the operation's order
	lengths []length
	count   int    // of members; 1 if no operand is a batch
	counted string // the first operand that is a batch, if any
}

// An input is an operand that is given.
type input struct {
	operand
	array   *arrayfile.Array
	member  arrayfile.Shape
	batched bool
}

// A length is that of a named axis, and the operand or flag that it comes from.
type length struct {
	axis, from string
	value      int
}

func (p *problem) batched() bool { return p.counted != "" }

// input returns the operand of that name, or nil if it is not given.
func (p *problem) input(name string) *input {
	if i := slices.IndexFunc(p.inputs, func(in input) bool { return in.name == name }); i >= 0 {
		return &p.inputs[i]
	}
	return nil
}

// flag returns the value of a flag, or "" if the operation has no such flag.
func (p *problem) flag(name string) string {
	if f := p.flags.Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

func (p *problem) holds(c condition) bool {
	if either, other, two := strings.Cut(string(c), " or "); two {
		return p.holds(condition(either)) || p.holds(condition(other))
	}
	flag, isFlag := strings.CutPrefix(string(c), "--")
	if !isFlag {
		return p.input(string(c)) != nil
	}
	name, value, hasValue := strings.Cut(flag, " ")
	if !hasValue {
		value = "true"
	}
	return p.flag(name) == value
}

// results returns those that this command line asks for.
func (p *problem) results() []result {
	return slices.DeleteFunc(p.op.allResults(), func(r result) bool { return r.when != "" && !p.holds(r.when) })
}

// shape returns the lengths of the axes, which must all be known.
func (p *problem) shape(a axes) arrayfile.Shape {
	shape := arrayfile.Shape{}
	for _, axis := range a.names() {
		known, _ := p.length(axis)
		shape = append(shape, known.value)
	}
	return shape
}

// length looks up an axis, which may be a sum such as p+q.
func (p *problem) length(axis string) (total length, known bool) {
	var sources []string
	for term := range strings.SplitSeq(axis, "+") {
		i := slices.IndexFunc(p.lengths, func(l length) bool { return l.axis == term })
		if i < 0 {
			return length{}, false
		}
		total.value += p.lengths[i].value
		sources = append(sources, p.lengths[i].from)
	}
	total.axis, total.from = axis, strings.Join(slices.Compact(sources), " and ")
	return total, true
}

// accept checks that the arrays are the ones wanted, and fit each other.
func (p *problem) accept(arrays map[string]*arrayfile.Array) error {
	p.count = 1
	for _, o := range p.op.operands {
		if err := p.op.checkPresence(o, arrays); err != nil {
			return err
		}
		if array := arrays[o.name]; array != nil {
			if err := p.add(o, array); err != nil {
				return err
			}
		}
	}
	// Operands that repeat go last, so that a mismatch is laid at their door.
	for _, repeats := range []bool{false, true} {
		for _, in := range p.inputs {
			if in.is(repeated) != repeats || repeats && in.member.Size() == 1 {
				continue
			}
			if err := p.fit(in); err != nil {
				return err
			}
		}
	}
	if p.op.measure != nil {
		return p.op.measure(p)
	}
	return nil
}

// checkPresence requires exactly one of o and the operands that may stand instead of it.
func (op *operation) checkPresence(o operand, arrays map[string]*arrayfile.Array) error {
	var wanted, given []string
	for _, other := range op.operands {
		if other.name == o.name || other.insteadOf == o.name {
			wanted = append(wanted, other.axes.of(other.name))
			if arrays[other.name] != nil {
				given = append(given, other.name)
			}
		}
	}
	switch {
	case len(given) > 1:
		return refuse("%s are given together; wanted only one of them", strings.Join(given, " and "))
	case len(given) == 0 && o.insteadOf == "" && !o.is(optional):
		return refuse("%s is missing; wanted %s", strings.Join(wanted, " or "), op.signature())
	}
	return nil
}

// add tells a batch from a shared operand, by its number of axes alone.
func (p *problem) add(o operand, array *arrayfile.Array) error {
	in := input{operand: o, array: array, member: array.Shape}
	switch rank := o.axes.rank(); {
	case len(array.Shape) == rank, len(array.Shape) == 0 && o.is(repeated):
	case len(array.Shape) != rank+1:
		batch := strings.TrimSuffix("members,"+string(o.axes), ",")
		return refuse("%v; wanted %s, or a batch %s", in, o.axes.of(o.name), axes(batch).of(o.name))
	case p.batched() && array.Shape[0] != p.count:
		return refuse("batch sizes differ: %s has %d members, but %s has %d", p.counted, p.count, o.name, array.Shape[0])
	default:
		in.member, in.batched = array.Shape[1:], true
		if !p.batched() {
			p.count, p.counted = array.Shape[0], o.name
		}
	}
	p.inputs = append(p.inputs, in)
	return nil
}

// fit holds an input's axes to the lengths known so far, and records the new ones.
func (p *problem) fit(in input) error {
	names := in.axes.names()
	if len(names) == 2 && names[0] == names[1] && in.member[0] != in.member[1] {
		return refuse("%v, which is not square; wanted %s", in, in.axes.of(in.name))
	}
	for i, axis := range names {
		switch want, known := p.length(axis); {
		case !known:
			p.lengths = append(p.lengths, length{axis, in.name, in.member[i]})
		case want.value != in.member[i]:
			return refuse("%v; wanted %s with %s = %d, from %s", in, in.axes.of(in.name), axis, want.value, want.from)
		}
	}
	return nil
}

// String says what the input is, to begin a refusal.
func (in input) String() string {
	switch {
	case len(in.array.Shape) == 0:
		return in.name + " is one number"
	case in.batched:
		return fmt.Sprintf("%s is a batch of %d with shape %v", in.name, in.array.Shape[0], in.member)
	default:
		return fmt.Sprintf("%s has shape %v", in.name, in.array.Shape)
	}
}
