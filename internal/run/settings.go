package run

import "fmt"

// Settings are what a caller's options ask for.
type Settings struct {
	Choices
	CheckStructure bool // refuse an operand that is not symmetric, or not triangular, as it should be
	Recycle        bool // let a result that is also an operand alternate between two arrays

	FirstMember int // the index of member 0 in a larger batch, for its random numbers

	ConditionInto any  // the *Batch for the output "condition", or nil
	RedoneInto    *int // receives the number of members that were redone, unless nil

	arguments arguments
}

// Choices are the settings that change a call's programs.
type Choices struct {
	Path             Path
	Jitter           bool
	CheckCovariances bool
	switches         Switch
}

// A Switch is a choice that only the operations which heed it know about.
type Switch uint64

var nextSwitch Switch = 1

// NewSwitch returns a switch unlike any other, for a variable of a package.
func NewSwitch() Switch {
	s := nextSwitch
	if nextSwitch <<= 1; s == 0 {
		panic("run: too many switches")
	}
	return s
}

// TurnOn is the option that sets the switch.
func (s Switch) TurnOn(settings *Settings) { settings.switches |= s }

// Has reports whether the switch is on.
func (c Choices) Has(s Switch) bool { return c.switches&s != 0 }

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
