package catalog

import (
	"fmt"
	"strings"
)

// Describe says what the operand is, and how it may be given.
func (o Operand) Describe() string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(o.Is(Optional), "optional")
	note(o.InsteadOf != "", "instead of "+o.InsteadOf)
	note(o.Is(Repeated), "or one number for all")
	note(o.Is(Symmetric) && o.SymmetricUnless == "", "symmetric")
	note(o.SymmetricUnless != "", fmt.Sprintf("symmetric unless %s is given", o.SymmetricUnless))
	note(o.Is(Lower), "lower triangular")
	note(o.Is(Gaps), "NaN where not observed")
	if notes == nil {
		return o.About
	}
	return fmt.Sprintf("%s (%s)", o.About, strings.Join(notes, "; "))
}

// Describe says what the result is, and when it is given.
func (r Result) Describe() string {
	if parameter, off := strings.CutSuffix(string(r.When), " false"); off {
		return fmt.Sprintf("%s (without %s)", r.About, parameter)
	}
	if r.When != "" {
		return fmt.Sprintf("%s (with %s)", r.About, r.When)
	}
	return r.About
}
