package run

import (
	"slices"

	"github.com/schur/schur/internal/program"
)

// Clearing a member's status takes the host about as long as a device takes to solve it. So the statuses of
// a result on a device have one more entry, beyond their length, which says whether they need clearing.
// Unlike a field, it is shared by every copy of the result. Its values are no member's status.
const (
	unwritten program.Status = 0xF0 + iota
	written
)

// mark returns that entry, or nil if the statuses have none.
func mark(statuses []program.Status) *program.Status {
	if cap(statuses) == len(statuses) {
		return nil
	}
	if last := &statuses[:cap(statuses)][cap(statuses)-1]; *last == unwritten || *last == written {
		return last
	}
	return nil
}

// allSolved returns count statuses that a job may write, in the memory of old if they fit.
func allSolved(old []program.Status, count int, onDevice bool) []program.Status {
	switch m := mark(old[:0]); {
	case m != nil && count < cap(old):
		if *m == written || !onDevice {
			clear(old[:cap(old)-1])
		}
		*m = written
		return old[:count]
	case m != nil || onDevice:
		return append(make([]program.Status, count, count+1), written)[:count]
	}
	statuses := slices.Grow(old[:0], count)[:count]
	clear(statuses)
	return statuses
}

// markUnwritten records that a job has left its statuses as allSolved gave them.
func markUnwritten(statuses []program.Status) {
	if m := mark(statuses); m != nil {
		*m = unwritten
	}
}
