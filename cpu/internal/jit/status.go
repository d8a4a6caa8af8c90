package jit

import (
	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
)

// statuses is where each lane's status is kept, as a number.
var statuses = asm.Address{Pointer: asm.Frame}

// A checkRun is consecutive checks that give the same status, and so can be recorded as one.
type checkRun struct {
	status program.Status // Solved if there are none
	passed value
}

// check fails the lanes in which a ≤ bound is false.
func (l *lowering) check(a value, bound float64, status program.Status) {
	passed := l.apply(asm.LessEqual, a, l.number(bound))
	if status == l.checks.status {
		passed = l.apply(asm.And, l.checks.passed, passed)
	} else {
		l.recordChecks()
	}
	l.checks = checkRun{status, passed}
}

// recordChecks gives a status to the lanes that have just failed, unless they have one.
func (l *lowering) recordChecks() {
	if l.checks.status == program.Solved {
		return
	}
	former := l.access(asm.Load, statuses)
	verdict := l.apply(asm.AndNot, l.checks.passed, l.number(float64(l.checks.status)))
	l.access(asm.Store, statuses, l.apply(asm.Select, l.apply(asm.Equal, former, l.number(0)), verdict, former))
	l.checks = checkRun{}
}
