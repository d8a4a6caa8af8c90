package run

import (
	"time"

	"github.com/schur/schur/internal/program"
)

// A Stopwatch is a backend whose device has a clock of its own.
type Stopwatch interface {
	// Time returns how long work takes by that clock. The work may call the backend.
	Time(work func() error) (time.Duration, error)
}

// A Gauge is a backend that can drive its hardware flat out.
type Gauge interface {
	// Gauge returns the rates of one short burst of each kind.
	Gauge(program.Element) (Rates, error)
}

// Rates are per second, and 0 where they were not measured.
type Rates struct {
	Flops    float64 `json:"flops"`              // by fused multiply-adds, which count two each
	Memory   float64 `json:"memory"`             // bytes read or written
	Upload   float64 `json:"upload,omitempty"`   // bytes from the host to a device
	Download float64 `json:"download,omitempty"` // and back
}
