package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/internal/program"
)

// An Answer holds each result of the checked members, one member after another.
type Answer map[string][]float64

// ErrWrong is wrapped by the error for an answer that differs from the reference.
var ErrWrong = errors.New("wrong answer")

// tolerances are far above rounding error, since every problem is well conditioned, and far
// below the effect of a wrong term.
var tolerances = map[program.Element]float64{program.Float64: 1e-9, program.Float32: 2e-3}

// chooseChecked spreads the checked members from the first to the last. There are fewer when
// the reference is slow.
func (p *Problem) chooseChecked() []int {
	const most, flops = 32, 1e8
	members := make([]int, min(p.Count, most, 2+int(flops*float64(p.Count)/(p.Flops()+1))))
	for i := range members {
		if members[i] = i; !p.indexed && i > 0 {
			members[i] = i * (p.Count - 1) / (len(members) - 1)
		}
	}
	return members
}

// Reference returns the right answer, in float64: by the operation's Loop, which shares no code
// with the engine, or without one by the gonum backend.
func (p *Problem) Reference(ctx context.Context) (_ Answer, err error) {
	if p.want != nil {
		return p.want, nil
	}
	part := p.only(p.Checked)
	for member := range part.Count {
		part.Checked = append(part.Checked, member)
	}
	var solver Solver
	if p.Loop != nil {
		solver = part.Looping(runtime.GOMAXPROCS(0))
	} else if solver, err = part.Bind(cpu.Gonum(), program.Float64, false); err != nil {
		return nil, err
	}
	if err = solver.Run(ctx); err == nil {
		p.want, err = solver.Answer()
	}
	return p.want, errors.Join(err, solver.Close())
}

// Check returns the error of an answer: over all results, the greatest Distance from the reference.
// If that is too much for the precision, it fails with ErrWrong.
func (p *Problem) Check(ctx context.Context, got Answer, element program.Element) (worst float64, err error) {
	want, err := p.Reference(ctx)
	if err != nil {
		return 0, err
	}
	for _, r := range p.Results {
		distance := Distance(got[r.Name], want[r.Name])
		if distance > tolerances[element] {
			return 0, fmt.Errorf("%w: %s is off by %.2g of its size, and %v allows %g", ErrWrong, r.Name, distance, element, tolerances[element])
		}
		worst = max(worst, distance)
	}
	return worst, nil
}

// Distance returns max|got − want| / max|want|, or +Inf if numbers are missing or NaN.
func Distance(got, want []float64) float64 {
	if len(got) != len(want) || floats.HasNaN(got) || floats.HasNaN(want) {
		return math.Inf(1)
	}
	largest := math.Inf(1)
	return floats.Distance(got, want, largest) / max(floats.Norm(want, largest), math.SmallestNonzeroFloat64)
}
