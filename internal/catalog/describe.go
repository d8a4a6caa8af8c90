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
	if r.When == "" {
		return r.About
	}
	var on, off, clauses []string
	for part := range strings.SplitSeq(string(r.When), " and ") {
		if parameter, isOff := strings.CutSuffix(part, " false"); isOff {
			off = append(off, parameter)
		} else {
			on = append(on, part)
		}
	}
	if on != nil {
		clauses = append(clauses, "with "+strings.Join(on, " and "))
	}
	if off != nil {
		clauses = append(clauses, "without "+strings.Join(off, " or "))
	}
	return fmt.Sprintf("%s (%s)", r.About, strings.Join(clauses, ", "))
}
