// Package sim controls the CUDA simulator from tests. The simulator itself is the C++ in src.
package sim

import (
	"unsafe"

	"github.com/schur/schur/cuda/internal/native"
)

// A Simulator is the controls of the library that stands in for the driver.
type Simulator struct {
	controls struct {
		Fail       native.Func `sym:"schurSimFail"`
		Ignore     native.Func `sym:"schurSimIgnore"`
		SetMemory  native.Func `sym:"schurSimSetMemory"`
		Calls      native.Func `sym:"schurSimCalls"`
		Live       native.Func `sym:"schurSimLive"`
		Violations native.Func `sym:"schurSimViolations"`
	}
}

// Open returns an error if the driver is missing or real.
func Open() (*Simulator, error) {
	library, err := native.Open(native.DriverPath())
	if err != nil {
		return nil, err
	}
	s := new(Simulator)
	if err := library.Bind(&s.controls); err != nil {
		return nil, err
	}
	return s, nil
}

// Fail makes one call of the named symbol return status, after that many more have passed. Status 700 also
// breaks the context until its last release.
func (s *Simulator) Fail(symbol string, after, status int) { s.request(symbol, after, status) }

// Withdraw cancels a Fail, and reports whether the failure had happened.
func (s *Simulator) Withdraw(symbol string) (happened bool) { return s.request(symbol, 0, 0) == 0 }

func (s *Simulator) request(symbol string, after, status int) int {
	return s.controls.Fail.Call(uintptr(unsafe.Pointer(native.CString(symbol))), uintptr(after), uintptr(status))
}

// Ignore makes the named symbol report success and do nothing, or work again.
func (s *Simulator) Ignore(symbol string, ignore bool) {
	s.controls.Ignore.Call(uintptr(unsafe.Pointer(native.CString(symbol))), map[bool]uintptr{true: 1}[ignore])
}

// SetMemory sets the size of each card.
func (s *Simulator) SetMemory(bytes int) { s.controls.SetMemory.Call(uintptr(bytes)) }

// Calls returns how often the named symbol has been called.
func (s *Simulator) Calls(symbol string) int {
	return s.controls.Calls.Call(uintptr(unsafe.Pointer(native.CString(symbol))))
}

// Live returns how many contexts, allocations, streams, modules and handles exist.
func (s *Simulator) Live() int { return s.controls.Live.Call() }

// Violations returns how often a rule of the API was broken. Each time is described on standard error.
func (s *Simulator) Violations() int { return s.controls.Violations.Call() }
