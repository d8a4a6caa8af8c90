package run

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unsafe"

	"github.com/schur/schur/internal/program"
)

// A BatchError lists the members that failed. The results of all others are good.
type BatchError struct {
	Count    int // of members in the batch
	Failures []Failure
}

// A Failure is a member and the reason why it failed.
type Failure struct {
	Member int
	Status program.Status
}

// Failed returns the BatchError for the statuses, or nil if all are Solved.
func Failed(statuses []program.Status) error {
	failed := countFailed(statuses)
	if failed == 0 {
		return nil
	}
	e := &BatchError{Count: len(statuses), Failures: make([]Failure, 0, failed)}
	for member := range failedMembers(statuses) {
		e.Failures = append(e.Failures, Failure{member, statuses[member]})
	}
	return e
}

func countFailed(statuses []program.Status) int {
	return len(statuses) - countWith(statuses, program.Solved)
}

// countWith views the statuses as bytes, which are counted a vector at a time.
func countWith(statuses []program.Status, status program.Status) int {
	return bytes.Count(unsafe.Slice((*byte)(unsafe.SliceData(statuses)), len(statuses)), []byte{byte(status)})
}

// failedMembers yields those that are not solved. They are few as a rule, so it passes over the others eight at a time.
func failedMembers(statuses []program.Status) iter.Seq[int] {
	return func(yield func(int) bool) {
		for first := 0; first < len(statuses); first += 8 {
			some := statuses[first:min(first+8, len(statuses))]
			if len(some) == 8 && [8]program.Status(some) == [8]program.Status{} {
				continue
			}
			for i, status := range some {
				if status != program.Solved && !yield(first+i) {
					return
				}
			}
		}
	}
}

// Any reports whether a member of the whole batch has the status.
func (j *Job) Any(status program.Status) bool { return countWith(j.Status, status) > 0 }

// Completed reports whether a call that returned err has written its results.
func Completed(err error) bool {
	_, someFailed := errors.AsType[*BatchError](err)
	return err == nil || someFailed
}

func (e *BatchError) Error() string {
	var d Digest
	for _, f := range e.Failures {
		d.Add(f)
	}
	return d.Describe(e.Count)
}

// A Digest is what a message says of any number of failures: how many have each status, and the first few.
type Digest struct {
	Total    int
	ByStatus [program.Inaccurate + 1]int
	first    [program.Inaccurate + 1][]string
}

// Add counts a failure.
func (d *Digest) Add(f Failure) {
	const mostNamed = 8
	if d.Total++; f.Status > program.Inaccurate {
		return
	}
	if d.ByStatus[f.Status]++; d.ByStatus[f.Status] <= mostNamed {
		d.first[f.Status] = append(d.first[f.Status], fmt.Sprint(f.Member))
	}
}

// Describe names the failures among so many members.
func (d *Digest) Describe(members int) string {
	var reasons []string
	for status := program.NotPositiveDefinite; status <= program.Inaccurate; status++ {
		count, list := d.ByStatus[status], strings.Join(d.first[status], ", ")
		if more := count - len(d.first[status]); more > 0 {
			list += fmt.Sprintf(" and %d more", more)
		}
		if count == 1 {
			reasons = append(reasons, fmt.Sprintf("%v (member %s)", status, list))
		} else if count > 1 {
			reasons = append(reasons, fmt.Sprintf("%v (members %s)", status, list))
		}
	}
	return fmt.Sprintf("%d of %d members failed: %s", d.Total, members, strings.Join(reasons, "; "))
}
