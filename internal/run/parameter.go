package run

// A Parameter is an input that an option gives: a number or a batch. Like a [Switch], it means
// something only to the operations that heed it.
type Parameter int

// arguments holds what the options gave, by parameter.
type arguments [6]struct {
	given  bool
	number float64
	batch  any
}

var nextParameter Parameter

// NewParameter returns a parameter unlike any other, for a variable of a package.
func NewParameter() Parameter {
	if nextParameter++; int(nextParameter) > len(arguments{}) {
		panic("run: too many parameters")
	}
	return nextParameter - 1
}

// SetNumber gives the parameter one number for all members.
func (p Parameter) SetNumber(s *Settings, x float64) {
	s.arguments[p].given, s.arguments[p].number, s.arguments[p].batch = true, x, nil
}

// SetBatch gives the parameter a [Batch].
func (p Parameter) SetBatch(s *Settings, batch any) {
	s.arguments[p].given, s.arguments[p].batch = true, batch
}

// Argument returns what the named option gave for the parameter, or else an absent batch.
func (c *Call[T]) Argument(p Parameter, option string) Batch[T] {
	switch a := &c.Settings.arguments[p]; batch := a.batch.(type) {
	case Batch[T]:
		return batch
	case nil:
		if a.given {
			c.numbers[p] = T(a.number)
			return OnHost(c.numbers[p:p+1], Layout{Count: 1, Rows: 1, Cols: 1, Shared: true})
		}
	default:
		c.Refuse("the batch of %s is not in the engine's precision", option)
	}
	return Batch[T]{}
}
