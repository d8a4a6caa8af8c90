package run

import "fmt"

// Settings are what a caller's options ask for.
type Settings struct {
	Choices
	CheckStructure bool // refuse an operand that is not symmetric, or not triangular, as it should be
	Recycle        bool // let a result that is also an operand alternate between two arrays

	ConditionInto any  // the *Batch for the output "condition", or nil
	RedoneInto    *int // receives the number of members that were redone, unless nil
}

// Choices are the settings that change a call's programs.
type Choices struct {
	Path             Path
	Jitter           bool
	CheckCovariances bool

	// Results that only some callers want.
	Cross, Gain, LastOnly, FullCov, LeaveOneOut bool
}

func apply[Option ~func(*Settings)](s *Settings, options []Option) {
	for _, set := range options {
		if set != nil {
			set(s)
		}
	}
}

// Path is a way to treat a matrix with low-rank structure.
type Path uint8

// The paths.
const (
	Auto Path = iota
	Dense
	LowRank
)

func (p Path) String() string {
	if p > LowRank {
		return fmt.Sprintf("Path(%d)", uint8(p))
	}
	return [...]string{"auto", "dense", "lowrank"}[p]
}
