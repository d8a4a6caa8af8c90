package run

import "time"

// A Stopwatch is a backend whose device has a clock of its own.
type Stopwatch interface {
	// Time returns how long work takes by that clock. The work may call the backend.
	Time(work func() error) (time.Duration, error)
}
