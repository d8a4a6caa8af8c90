package shape

import (
	"slices"
	"strings"
)

// Axes names the length of each axis of one member, as in "n,m". A scalar has none. A length
// may be a sum, as in "p+q,k", a product, as in "T*n,n", or "1".
type Axes string

// Names returns each axis's name.
func (a Axes) Names() []string {
	return strings.FieldsFunc(string(a), func(r rune) bool { return r == ',' })
}

// Rank returns how many axes there are.
func (a Axes) Rank() int { return len(a.Names()) }

// Of writes a name with its axes, as in u[n,m].
func (a Axes) Of(name string) string {
	if a == "" {
		return name
	}
	return name + "[" + string(a) + "]"
}

// A Length is that of a named axis, and the operand or parameter that it comes from.
type Length struct {
	Axis, From string
	Value      int
}

// Lengths are those known so far.
type Lengths []Length

// Find looks up an axis.
func (l Lengths) Find(axis string) (Length, bool) {
	if i := slices.IndexFunc(l, func(known Length) bool { return known.Axis == axis }); i >= 0 {
		return l[i], true
	}
	if axis == "1" {
		return Length{Axis: axis, Value: 1}, true
	}
	for _, operator := range []string{"+", "*"} {
		if left, right, compound := strings.Cut(axis, operator); compound {
			a, knownA := l.Find(left)
			b, knownB := l.Find(right)
			whole := Length{axis, strings.Join(slices.Compact([]string{a.From, b.From}), " and "), a.Value + b.Value}
			if operator == "*" {
				whole.Value = a.Value * b.Value
			}
			return whole, knownA && knownB
		}
	}
	return Length{}, false
}

// Shape returns the lengths of the axes, which must all be known.
func (l Lengths) Shape(axes Axes) Shape {
	shape := Shape{}
	for _, axis := range axes.Names() {
		known, _ := l.Find(axis)
		shape = append(shape, known.Value)
	}
	return shape
}

// A Misfit says how a shape differs from its axes. Callers word it in their users' terms.
type Misfit struct {
	NotSquare bool
	Axis      int // or else the position of the axis that is not as long as wanted
	Wanted    Length
}

// Fit holds an operand's shape, which has the right rank, to the lengths known so far, and records the new ones.
func (l *Lengths) Fit(operand string, axes Axes, shape Shape) *Misfit {
	names := axes.Names()
	if n := len(names); n >= 2 && names[n-2] == names[n-1] && shape[n-2] != shape[n-1] {
		return &Misfit{NotSquare: true}
	}
	for i, axis := range names {
		switch wanted, known := l.Find(axis); {
		case !known:
			*l = append(*l, Length{axis, operand, shape[i]})
		case wanted.Value != shape[i]:
			return &Misfit{Axis: i, Wanted: wanted}
		}
	}
	return nil
}
