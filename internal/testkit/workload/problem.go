package workload

import (
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An Array is an operand or a result: row-major matrices, one for each member or one for all.
type Array struct {
	Name       string
	Rows, Cols int
	Shared     bool
	Data       []float64
}

// At returns one member's numbers.
func (a Array) At(member int) []float64 {
	if a.Shared {
		member = 0
	}
	return a.Data[member*a.Rows*a.Cols:][:a.Rows*a.Cols]
}

// A Task is an operation at one size, by one path.
type Task struct {
	*Operation
	Size
	Path engine.Path
}

func (t Task) String() string { return t.Row(t.Name) }

// Entries returns how many numbers are in the operands that members share, and in each one's own.
func (t Task) Entries() (common, own float64) {
	for _, o := range t.operands {
		if entries := float64(o.rows.length(t.Size)) * float64(o.cols.length(t.Size)); o.shared {
			common += entries
		} else {
			own += entries
		}
	}
	return common, own
}

// A Problem is a batch of random instances of a task.
type Problem struct {
	Task
	Count    int
	Operands []Array
	Results  []Array // without data
	// Checked lists the members whose answers are compared with the reference.
	Checked []int

	programs []*program.Program
	want     Answer
}

// Generate returns a problem with count members.
func (t Task) Generate(ctx context.Context, count int) (*Problem, error) {
	const bytesPerEntry = 16 // with room for a contender's copy
	common, own := t.Entries()
	if need := bytesPerEntry * (common + float64(count)*own); need > float64(memory.Limit()) {
		return nil, fmt.Errorf("%v: a batch of %d needs %.3g GB, which is %w", t, count, need/1e9, engine.ErrTooLarge)
	}
	p := &Problem{Task: t, Count: count}
	for _, o := range t.operands {
		p.Operands = append(p.Operands, o.generate(t.Size, count))
	}
	if err := p.rehearse(ctx); err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	p.Checked = p.chooseChecked()
	return p, nil
}

// ResultEntries returns how many numbers are in one member's results.
func (p *Problem) ResultEntries() (total float64) {
	for _, r := range p.Results {
		total += float64(r.Rows * r.Cols)
	}
	return total
}

// Flops returns the arithmetic of the whole batch, as the engine's programs count it.
func (p *Problem) Flops() (total float64) {
	for _, steps := range p.programs {
		total += steps.Flops(p.Count)
	}
	return total
}

// Bytes returns the least that the whole batch must read and write.
func (p *Problem) Bytes(element program.Element) (total float64) {
	for _, steps := range p.programs {
		total += steps.Bytes(p.Count) * float64(element.Bytes()) / float64(steps.Element.Bytes())
	}
	return total
}

// only returns the problem with just those members.
func (p *Problem) only(members []int) *Problem {
	part := &Problem{Task: p.Task, Count: len(members), Results: p.Results}
	for _, a := range p.Operands {
		if whole := a; !a.Shared {
			a.Data = nil
			for _, member := range members {
				a.Data = append(a.Data, whole.At(member)...)
			}
		}
		part.Operands = append(part.Operands, a)
	}
	return part
}

// rehearse learns the programs and the shapes of the results, from a call that computes nothing.
func (p *Problem) rehearse(ctx context.Context) (err error) {
	var backend recorder
	c, err := bind[float64](p.only([]int{0}), &backend, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.Run(ctx); err != nil {
		return err
	}
	for _, name := range c.results {
		rows, cols := c.Result(name).Dims()
		p.Results = append(p.Results, Array{Name: name, Rows: rows, Cols: cols})
	}
	p.programs = backend.programs
	return nil
}

// A recorder is a backend that only lists the programs it is given.
type recorder struct{ programs []*program.Program }

func (r *recorder) Name() string { return "recorder" }
func (r *recorder) Close() error { return nil }

func (r *recorder) Compile(p *program.Program) (run.Plan, error) {
	r.programs = append(r.programs, p)
	return r, nil
}

func (r *recorder) Run(context.Context, *run.Job) (int, error) { return 0, nil }
