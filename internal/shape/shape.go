// Package shape holds operands to the shapes that an operation declares, for the library and for every front end.
package shape

import (
	"math"
	"strconv"
	"strings"
)

// Shape is the length of each axis. A plain number has none.
type Shape []int

// Size returns the number of values, or math.MaxInt if there are more.
func (s Shape) Size() int {
	size := 1
	for _, length := range s {
		if length != 0 && size > math.MaxInt/length {
			size = math.MaxInt
		} else {
			size *= length
		}
	}
	return size
}

// String gives the shape as [256,12].
func (s Shape) String() string { return "[" + s.Join(",") + "]" }

// Join lists the lengths with a separator.
func (s Shape) Join(separator string) string {
	lengths := make([]string, len(s))
	for i, length := range s {
		lengths[i] = strconv.Itoa(length)
	}
	return strings.Join(lengths, separator)
}

// Matrix returns the rows and columns in which a batch holds a member of this shape. A
// vector is a column, and a stack of matrices lies one below another.
func (s Shape) Matrix() (rows, cols int) {
	if len(s) < 2 {
		return s.Size(), 1
	}
	return s[:len(s)-1].Size(), s[len(s)-1]
}
