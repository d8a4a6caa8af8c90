package bridge

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/shape"
)

// A request is all of a call but its numbers.
type request struct {
	Operation  string
	Operands   map[string]shape.Shape
	Parameters map[string]json.RawMessage
	Type       elementType
	Wide       bool
	OnCard     []string `json:"on_card"`
	Check      bool
	place
}

// An elementType is named as in NumPy, but for the handle.
type elementType string

const (
	float64Type elementType = "float64"
	float32Type elementType = "float32"
	integerType elementType = "int32"
	indexType   elementType = "int64"
	statusType  elementType = "uint8"
	handleType  elementType = "handle"
)

var elementBytes = map[elementType]int{float64Type: 8, float32Type: 4, integerType: 4, indexType: 8, statusType: 1, handleType: 8}

// A slot says what one of a call's buffers holds.
type slot struct {
	Name   string      `json:"name"`
	Shape  shape.Shape `json:"shape"` // of one member
	Type   elementType `json:"type"`
	OnCard bool        `json:"on_card"`

	count, size int // of its elements, and of each
}

func newSlot(name string, member shape.Shape, members int, t elementType, onCard bool) slot {
	s := slot{name, append(shape.Shape{}, member...), t, onCard, append(shape.Shape{members}, member...).Size(), elementBytes[t]}
	if t == handleType {
		s.count = 1
	}
	return s
}

// A plan is a request that has been checked. In JSON it is the reply.
type plan struct {
	Members  int      `json:"members"`
	Batched  bool     `json:"batched"`
	Whole    bool     `json:"whole"`
	Notes    []string `json:"notes,omitempty"`
	Operands []slot   `json:"operands"`
	Results  []slot   `json:"results"` // the last is the status

	request `json:"-"`
	problem *catalog.Problem
	runner  interface {
		run(ctx context.Context, operands, results []Buffer, first int) error
	}
}

// mostPlans bounds the cache, for callers whose shapes never repeat. It is then emptied, since a plan takes only microseconds to make.
const mostPlans = 4096

var plans = struct {
	sync.RWMutex
	byText map[string]*plan
}{byText: map[string]*plan{}}

// planFor keeps no reference to the text, which may be the caller's memory.
func planFor(text string) (*plan, error) {
	plans.RLock()
	p := plans.byText[text]
	plans.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := newPlan(text)
	if err != nil {
		return nil, err
	}
	plans.Lock()
	defer plans.Unlock()
	if len(plans.byText) == mostPlans {
		clear(plans.byText)
	}
	plans.byText[strings.Clone(text)] = p
	return p, nil
}

func newPlan(text string) (p *plan, err error) {
	r := request{Type: float64Type}
	if err := decode(text, &r); err != nil {
		return nil, err
	}
	p = &plan{request: r}
	if p.problem, err = r.pose(); err != nil {
		return nil, err
	}
	switch r.Type {
	case float64Type:
		p.runner = &runner[float64]{plan: p}
	case float32Type:
		p.runner = &runner[float32]{plan: p}
	default:
		return nil, refuse("the type is %q; wanted float64 or float32", r.Type)
	}
	p.Members, p.Batched, p.Whole, p.Notes = p.problem.Count, p.problem.Batched(), p.problem.Whole, p.problem.Notes
	p.listSlots()
	return p, nil
}

func (r *request) pose() (*catalog.Problem, error) {
	op := catalog.Find(r.Operation)
	if op == nil {
		return nil, refuse("there is no operation %q", r.Operation)
	}
	for name, lengths := range r.Operands {
		if slices.ContainsFunc(lengths, func(n int) bool { return n < 0 }) {
			return nil, refuse("%s has shape %v; wanted no negative length", name, lengths)
		}
	}
	for _, name := range r.OnCard {
		if o, _ := op.Operand(name); r.Operands[name] == nil {
			return nil, refuse("%s is said to be on a card, but is not given", name)
		} else if o.Is(catalog.Index) || r.Wide && o.Is(catalog.Wide) {
			return nil, refuse("%s is on a card; wanted it on the host, where it is read", name)
		}
	}
	values, parameters := catalog.Values{}, op.Parameters()
	for name, text := range r.Parameters {
		values[name] = string(text) // which Pose refuses, if it is of no use
		if i := slices.IndexFunc(parameters, func(p catalog.Parameter) bool { return p.Name == name }); i >= 0 {
			values[name] = decoders[parameters[i].Kind](text)
		}
	}
	return op.Pose(r.Operands, values)
}

var decoders = map[catalog.Kind]func(json.RawMessage) any{
	catalog.Switch: decoded[bool], catalog.Choice: decoded[string], catalog.Text: decoded[string], catalog.Count: decoded[int],
	catalog.Seed: decoded[uint64], catalog.Indices: decoded[[]int], catalog.Number: decoded[float64],
}

// misfit is the text of a parameter that is not of its kind. The catalogue refuses it, and says what it wants.
type misfit string

func decoded[V any](text json.RawMessage) any {
	var value V
	if json.Unmarshal(text, &value) != nil {
		return misfit(text)
	}
	return value
}

func (p *plan) listSlots() {
	for _, in := range p.problem.Inputs {
		members, t := 1, p.Type
		if in.Batched {
			members = p.Members
		}
		switch {
		case in.Is(catalog.Kept):
			t = handleType
		case in.Is(catalog.Index):
			t = indexType
		case in.Is(catalog.Wide) && p.Wide:
			t = float64Type
		}
		p.Operands = append(p.Operands, newSlot(in.Name, in.Member, members, t, slices.Contains(p.OnCard, in.Name)))
	}
	for _, r := range p.problem.Results() {
		t := p.Type
		if r.Kept {
			t = handleType
		} else if r.Integer {
			t = integerType
		}
		p.Results = append(p.Results, newSlot(r.Name, p.problem.Lengths.Shape(r.Axes), p.Members, t, len(p.OnCard) > 0))
	}
	p.Results = append(p.Results, newSlot("status", nil, p.Members, statusType, false))
}

// Describe checks a request, and says in JSON what buffers it takes. It opens no backend.
func Describe(text string) ([]byte, error) {
	p, err := planFor(text)
	if err != nil {
		return nil, err
	}
	return json.Marshal(p)
}

// Run performs a request. Its members take the random numbers of those from first on.
func Run(text string, buffers []Buffer, first int, token Handle) error {
	p, err := planFor(text)
	if err != nil {
		return err
	}
	if len(buffers) != len(p.Operands)+len(p.Results) {
		return refuse("there are %d buffers; wanted %d for operands and then %d for results", len(buffers), len(p.Operands), len(p.Results))
	}
	operands, results := buffers[:len(p.Operands)], buffers[len(p.Operands):]
	for i, s := range p.Operands {
		if err := operands[i].check(s.Name, s.count, s.size); err != nil {
			return err
		}
	}
	for i, s := range p.Results {
		if err := results[i].check(s.Name, s.count, s.size); err != nil {
			return err
		}
		if other := slices.IndexFunc(results[:i], results[i].overlaps); other >= 0 {
			return refuse("the results %s and %s overlap in memory", p.Results[other].Name, s.Name)
		}
	}
	ctx, err := contextOf(token)
	if err != nil {
		return err
	}
	return p.runner.run(ctx, operands, results, first)
}
