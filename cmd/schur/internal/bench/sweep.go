package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/workload"
)

// A Rivalry is a problem with an O(n³) way to solve it and an O(nm²) one.
type Rivalry struct {
	Name  string
	Sides [2]Side
}

// The sides of a rivalry.
const (
	Cubic = iota
	Linear
)

// A Side is one of those ways.
type Side struct {
	Name      string
	Operation *workload.Operation
	Path      engine.Path
}

// Rivalries lists all there are.
var Rivalries = []Rivalry{
	{"woodbury", [2]Side{{"dense", workload.Woodbury, engine.Dense}, {"lowrank", workload.Woodbury, engine.LowRank}}},
	{"regression", [2]Side{{"function", workload.Regression, engine.Dense}, {"weight", workload.Regression, engine.LowRank}}},
	{"gp", [2]Side{{"exact", workload.ExactGP, engine.Auto}, {"inducing", workload.InducingGP, engine.Auto}}},
}

// Full is the batch size that stands for Method.FullBatch.
const Full = 0

// A Course is the sizes that a sweep visits.
type Course struct {
	Rivalry
	Setup Setup
	N     []int // in rising order
	M     int
	Batch int
	// Limit is the longest that a call should take. A side stops where it would take longer.
	Limit time.Duration
}

// A Sweep is both sides of a rivalry, over a range of n.
type Sweep struct {
	Name   string    `json:"name"`
	Sides  [2]string `json:"sides"` // O(n³), then O(nm²); so are all pairs
	M      int       `json:"m"`
	Batch  int       `json:"batch"` // 0 for a full one
	Points []Point   `json:"points"`
	// Exponents are k in time ∝ nᵏ, fitted to each side's largest sizes; 0 if there are too few.
	Exponents [2]float64 `json:"exponents"`
	// Crossover is the n from which O(nm²) stays ahead; 0 if the lead does not pass to it within the sweep.
	Crossover float64 `json:"crossover"`
}

// A Point is one size of a sweep.
type Point struct {
	N     int             `json:"n"`
	Sides [2]*Measurement `json:"sides"` // nil if skipped
	// Skipped says why a side was not measured.
	Skipped [2]string `json:"skipped,omitzero"`
	// Auto is the side that the engine takes when left to choose, where both solve the same problem.
	Auto string `json:"auto,omitempty"`
	// Gap, where they do not, is how far the first member's posterior means are apart, as a share of their size.
	Gap float64 `json:"gap,omitempty"`
}

// MeasurePaths adds a sweep of each course to the report.
func (r *Report) MeasurePaths(ctx context.Context, courses []Course) error {
	for i, c := range courses {
		s, err := r.Method.sweep(ctx, c, fmt.Sprintf("sweep %d of %d", i+1, len(courses)))
		if err != nil {
			return err
		}
		r.Sweeps = append(r.Sweeps, s)
	}
	return nil
}

func (m Method) sweep(ctx context.Context, c Course, place string) (Sweep, error) {
	s := Sweep{Name: c.Name, Sides: [2]string{c.Sides[Cubic].Name, c.Sides[Linear].Name}, M: c.M, Batch: c.Batch}
	if c.Setup.Simulated {
		return s, ErrSimulated
	}
	var latest [2]*Measurement
	for _, n := range c.N {
		m.Announce(fmt.Sprintf("%s: %s, m = %d, n = %d", place, c.Name, c.M, n))
		point, err := m.point(ctx, c, n, latest)
		if err != nil {
			return s, err
		}
		s.Points = append(s.Points, point)
		for side, measured := range point.Sides {
			if measured != nil {
				latest[side] = measured
			}
		}
	}
	s.fit()
	return s, nil
}

func (m Method) point(ctx context.Context, c Course, n int, latest [2]*Measurement) (Point, error) {
	point := Point{N: n}
	var problems [2]*workload.Problem
	var entries []Entry
	for i, side := range c.Sides {
		if expected := c.expected(i, latest[i], n); expected > c.Limit.Seconds() {
			point.Skipped[i] = "too slow"
			continue
		}
		p, err := m.batch(ctx, c, workload.Task{Operation: side.Operation, Size: workload.Size{N: n, M: c.M}, Path: side.Path})
		if errors.Is(err, engine.ErrTooLarge) {
			point.Skipped[i] = "too large"
			continue
		} else if err != nil {
			return point, err
		}
		problems[i], entries = p, append(entries, c.Setup.Enter(p).Named(side.Name))
	}
	results, err := m.Race(ctx, entries...)
	if err != nil {
		return point, err
	}
	for i, p := range problems {
		if p != nil {
			point.Sides[i], results = results[0], results[1:]
		}
	}
	switch cubic, linear := problems[Cubic], problems[Linear]; {
	case linear != nil && c.Sides[Cubic].Operation == linear.Operation:
		point.Auto, err = c.choice(ctx, *linear)
	case linear != nil && cubic != nil:
		point.Gap, err = gap(ctx, cubic, linear)
	}
	return point, err
}

// expected returns the seconds that a side's smallest call will take at n, from its latest measurement.
// Before there is one, it assumes a modest rate.
func (c Course) expected(side int, latest *Measurement, n int) float64 {
	const modestFlops = 1e10
	members, order := float64(max(c.Batch, 1)), float64(n)
	switch {
	case latest != nil:
		return members * latest.Median * math.Pow(order/float64(latest.N), [...]float64{Cubic: 3, Linear: 1}[side])
	case side == Cubic:
		return members * order * order * order / 3 / modestFlops
	}
	return 0
}

func (m Method) batch(ctx context.Context, c Course, task workload.Task) (*workload.Problem, error) {
	if c.Batch == Full {
		return m.FullBatch(ctx, task, c.Setup)
	}
	return task.Generate(ctx, c.Batch)
}

// choice returns the side that the engine takes on p if no path is forced.
func (c Course) choice(ctx context.Context, p workload.Problem) (string, error) {
	backend, err := c.Setup.open()
	if err != nil {
		return "", err
	}
	p.Path = engine.Auto
	solver, err := p.Bind(backend, c.Setup.Element, c.Setup.Resident)
	if err != nil {
		return "", err
	}
	err = errors.Join(solver.Run(ctx), solver.Close())
	if solver.Path() == c.Sides[Cubic].Path {
		return c.Sides[Cubic].Name, err
	}
	return c.Sides[Linear].Name, err
}

func gap(ctx context.Context, exact, approximate *workload.Problem) (float64, error) {
	want, err := exact.Reference(ctx)
	if err != nil {
		return 0, err
	}
	got, err := approximate.Reference(ctx)
	if err != nil {
		return 0, err
	}
	mean := exact.Results[0]
	return workload.Distance(got[mean.Name][:mean.Rows], want[mean.Name][:mean.Rows]), nil
}
