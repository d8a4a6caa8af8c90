package main

import (
	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
)

// newOperation makes a subcommand of an entry of the catalogue. Its help, its flags, its files and
// its summary all follow from that.
func newOperation(op *catalog.Operation, group string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               op.Name + " [FILE] [name=VALUE]...",
		GroupID:           group,
		Short:             op.Short,
		Long:              help(op),
		Example:           indent(op.Example),
		ValidArgsFunction: completeOperands(op),
	}
	cmd.Flags().SortFlags = false
	flags := map[string]func() any{}
	for _, parameter := range op.Parameters() {
		flags[parameter.Name] = defineParameter(cmd, parameter)
	}
	settings := defineSettings(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values := catalog.Values{}
		for name, value := range flags {
			if cmd.Flags().Changed(name) {
				values[name] = value()
			}
		}
		return runOperation(cmd, op, args, values, settings)
	}
	return cmd
}

// defineParameter adds a flag, and returns the function that reads it.
func defineParameter(cmd *cobra.Command, p catalog.Parameter) func() any {
	switch p.Kind {
	case catalog.Switch:
		return reading(cmd.Flags().Bool(p.Name, false, p.About))
	case catalog.Choice:
		word := new(p.Words[0])
		defineChoice(cmd, word, p.Name, p.About, p.Words...)
		return reading(word)
	case catalog.Count:
		count, _ := p.Default.(int)
		cmd.Flags().Var((*positive)(&count), p.Name, p.About)
		return reading(&count)
	case catalog.Seed:
		number := new(uint64)
		cmd.Flags().Var((*seed)(number), p.Name, p.About)
		return reading(number)
	case catalog.Indices:
		return reading(cmd.Flags().IntSlice(p.Name, nil, p.About))
	case catalog.Text:
		text, _ := p.Default.(string)
		return reading(cmd.Flags().String(p.Name, text, p.About))
	case catalog.Number:
		number, _ := p.Default.(float64)
		return reading(cmd.Flags().Float64(p.Name, number, p.About))
	}
	panic("unknown kind of parameter")
}

func reading[V any](value *V) func() any { return func() any { return *value } }

// A problem is one of the catalogue's, with its files and the command's settings. No values have been read.
type problem struct {
	*catalog.Problem
	*settings
	inputs []input
}

// An input is an operand and its file.
type input struct {
	catalog.Input
	array *npy.Array
}

// pose checks that the arrays are the ones wanted, and fit each other.
func pose(op *catalog.Operation, arrays map[string]*npy.Array, values catalog.Values, s *settings) (*problem, error) {
	shapes := map[string]npy.Shape{}
	for name, array := range arrays {
		shapes[name] = array.Shape
	}
	posed, err := op.Pose(shapes, values)
	if err != nil {
		return nil, err
	}
	p := &problem{Problem: posed, settings: s}
	for _, in := range posed.Inputs {
		p.inputs = append(p.inputs, input{in, arrays[in.Name]})
	}
	return p, nil
}

// input returns the operand of that name, or nil if it is not given.
func (p *problem) input(name string) *input {
	for i := range p.inputs {
		if p.inputs[i].Name == name {
			return &p.inputs[i]
		}
	}
	return nil
}
