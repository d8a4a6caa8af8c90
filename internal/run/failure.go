package run

import (
	"errors"
	"fmt"
	"strings"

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
	e := &BatchError{Count: len(statuses)}
	for member, status := range statuses {
		if status != program.Solved {
			e.Failures = append(e.Failures, Failure{member, status})
		}
	}
	if e.Failures == nil {
		return nil
	}
	return e
}

// Completed reports whether a call that returned err has written its results.
func Completed(err error) bool {
	_, someFailed := errors.AsType[*BatchError](err)
	return err == nil || someFailed
}

func (e *BatchError) Error() string {
	const mostNamed = 8
	var reasons []string
	for status := program.NotPositiveDefinite; status <= program.Inaccurate; status++ {
		var named []string
		count := 0
		for _, f := range e.Failures {
			if f.Status != status {
				continue
			}
			if count++; count <= mostNamed {
				named = append(named, fmt.Sprint(f.Member))
			}
		}
		list := strings.Join(named, ", ")
		if count > mostNamed {
			list += fmt.Sprintf(" and %d more", count-mostNamed)
		}
		if count == 1 {
			reasons = append(reasons, fmt.Sprintf("%v (member %s)", status, list))
		} else if count > 1 {
			reasons = append(reasons, fmt.Sprintf("%v (members %s)", status, list))
		}
	}
	return fmt.Sprintf("%d of %d members failed: %s", len(e.Failures), e.Count, strings.Join(reasons, "; "))
}
