package catalog

import (
	"slices"
	"strings"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/shape"
)

// A Parameter is an input that is no array. The command makes it a flag.
type Parameter struct {
	Name, About string
	Kind        Kind
	Default     any      // of the kind's type, or nil for none
	Words       []string // of a Choice

	axis    string                // whose length a Count or Indices gives, if any
	options map[any]engine.Option // that each value stands for
}

// Kind is the type of a parameter.
type Kind uint8

// The kinds, with their Go types.
const (
	Switch  Kind = iota // bool
	Choice              // string
	Count               // int, at least 1
	Seed                // uint64
	Indices             // []int
	Number              // float64
	Text                // string, which the operation checks
)

// Values holds parameters by name. One that is left out has its default.
type Values map[string]any

// switchFor returns a parameter that is off by default, and stands for the option if there is one.
func switchFor(name, about string, option engine.Option) Parameter {
	return Parameter{Name: name, About: about, Kind: Switch, Default: false, options: map[any]engine.Option{true: option}}
}

// choiceOf returns a parameter that takes one of a few words, by default the first.
func choiceOf(name, about string, words ...string) Parameter {
	return Parameter{Name: name, About: about, Kind: Choice, Default: words[0], Words: words}
}

func (p Parameter) meaning(options map[any]engine.Option) Parameter {
	p.options = options
	return p
}

var (
	pathParameter = choiceOf("path", "how to compute; auto takes the cheaper path", "auto", "dense", "lowrank").meaning(
		map[any]engine.Option{"dense": engine.WithPath(engine.Dense), "lowrank": engine.WithPath(engine.LowRank)})
	jitterParameter = choiceOf("jitter", "retry a member that is not positive definite, adding to its diagonal", "off", "auto").meaning(
		map[any]engine.Option{"auto": engine.WithJitter()})
	jitterResult = Result{Name: "jitter", About: "what was added to the diagonal", When: "--jitter auto"}

	drawParameters = []Parameter{
		{Name: "draws", About: "how many draws each member gets", Kind: Count, Default: 1, axis: "K"},
		{Name: "seed", About: "picks the random numbers", Kind: Seed, Default: uint64(0)},
	}
)

func drawsResult(n shape.Axes) Result {
	return Result{Name: "draws", Axes: "K," + n, About: "one draw to each row"}
}

// draws returns the values of drawParameters.
func (p *Problem) draws() (count int, seed uint64) {
	return p.Values["draws"].(int), p.Values["seed"].(uint64)
}

// check refuses a value that is not of the parameter's kind.
func (p Parameter) check(value any) error {
	var fits bool
	switch v := value.(type) {
	case bool:
		fits = p.Kind == Switch
	case string:
		fits = p.Kind == Text || slices.Contains(p.Words, v)
	case int:
		fits = p.Kind == Count && v >= 1
	case uint64:
		fits = p.Kind == Seed
	case []int:
		fits = p.Kind == Indices
	case float64:
		fits = p.Kind == Number
	}
	if fits {
		return nil
	}
	wanted := [...]string{
		Switch: "true or false", Choice: "one of " + strings.Join(p.Words, ", "), Count: "a whole number from 1",
		Seed: "a whole number from 0 to 2⁶⁴ − 1", Indices: "a list of indices", Number: "a number", Text: "text",
	}
	return refuse("--%s is %v; wanted %s", p.Name, value, wanted[p.Kind])
}
