package catalog

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// narrow passes the wide operands of a Gaussian process on to the engine. For float32 it first
// moves the origin into the data if it may, since timestamps would otherwise round onto each other. It
// returns the members whose numbers are blurred even so.
func (c *Call[T]) narrow() (blurred []int) {
	if wide, same := any(c.Wide).(map[string]engine.Batch[T]); same || len(c.Wide) == 0 {
		maps.Copy(c.In, wide)
		return nil
	}
	if !slices.ContainsFunc(c.Inputs, func(in Input) bool { return in.Is(Centred | Placed) }) { // they are indices, which stay wide
		return nil
	}
	origins := engine.SharedVector(make([]float64, c.Input("x").Member[1]))
	if c.Input("x").Is(Centred) {
		origins = medians(c.Wide["x"], c.Wide["y"])
	}
	for _, in := range c.Inputs {
		if in.Is(Centred | Placed) {
			c.In[in.Name] = centred[T](c.Wide[in.Name], origins)
		} else if in.Is(Wide) {
			c.In[in.Name] = centred[T](c.Wide[in.Name], engine.SharedScalar(0.0))
		}
	}
	model, share := c.model(), 0x1p-16
	if c.Keeps() {
		share = 0x1p-10 // since blurring then means a refusal
	}
	factors := slices.Concat(model.Terms...)
	for member := range c.members() {
		allowed := c.scales(&model, factors, member)
		floats.Scale(share, allowed)
		if slices.ContainsFunc(c.Inputs, func(in Input) bool {
			if in.Is(Centred | Placed) {
				return c.blursPoints(in.Name, member, origins.At(member), allowed)
			}
			return in.Is(Wide) && c.blursValues(in.Name, member)
		}) {
			blurred = append(blurred, member)
		}
	}
	return blurred
}

// members returns the size of the chunk.
func (c *Call[T]) members() int {
	if counted, isWide := c.Wide[c.counted]; isWide {
		return counted.Count()
	}
	if c.Batched() {
		return c.In[c.counted].Count()
	}
	return 1
}

// blursPoints reports whether rounding has moved a point that matters by more than is allowed in some
// column. Correlations change by about as much as points move, in lengthscales.
func (c *Call[T]) blursPoints(name string, member int, origin, allowed []float64) bool {
	rounded, readings, d := c.In[name].At(member), c.Wide["y"].At(member), len(origin)
	for i, exact := range c.Wide[name].At(member) {
		moved := math.Abs(exact - origin[i%d] - float64(rounded[i]))
		if moved > allowed[i%d] && (name != "x" || !math.IsNaN(readings[i/d])) {
			return true
		}
	}
	return false
}

// scales returns, for each column of the points, the least distance over which the process changes. That is
// the shortest lengthscale, which a periodic factor has in radians, or the range of a basis function.
func (c *Call[T]) scales(model *gp.Model[T], factors gp.Term, member int) []float64 {
	d := c.Input("x").Member[1]
	coordinates := max(0, d-model.Basis)
	scales, lengthscales := slices.Repeat([]float64{math.Inf(1)}, d), model.Lengthscale.At(member)
	var periods []T
	if !model.Period.IsAbsent() {
		periods = model.Period.At(member)
	}
	columns := len(lengthscales) / len(factors) // the engine refuses shapes that do not fit
	for f, factor := range factors {
		unit := 1.0
		if factor == gp.Periodic && len(periods) > 0 {
			unit, periods = float64(periods[0])/(2*math.Pi), periods[1:]
		}
		for k := 0; k < coordinates && columns > 0; k++ {
			scales[k] = min(scales[k], unit*float64(lengthscales[f*columns+k%columns]))
		}
	}
	x, readings := c.Wide["x"].At(member), c.Wide["y"].At(member)
	for k := coordinates; k < d; k++ {
		least, greatest := math.Inf(1), math.Inf(-1)
		for i, reading := range readings {
			if !math.IsNaN(reading) {
				least, greatest = min(least, x[i*d+k]), max(greatest, x[i*d+k])
			}
		}
		if greatest > least {
			scales[k] = greatest - least
		}
	}
	return scales
}

// blursValues reports whether rounding has changed a value of the process by over 2⁻⁸ of the
// least deviation of noise, as it does on a large offset. No noise counts as less than 2⁻²⁰ of the variance.
func (c *Call[T]) blursValues(name string, member int) bool {
	noise := math.Inf(1)
	for _, variance := range c.In["noise"].At(member) {
		if float64(variance) < noise { // and so not the NaN of a gap
			noise = float64(variance)
		}
	}
	variance := 0.0
	for _, term := range c.In["variance"].At(member) {
		variance += float64(term)
	}
	allowed, rounded := 0x1p-8*math.Sqrt(noise+0x1p-20*variance), c.In[name].At(member)
	for i, exact := range c.Wide[name].At(member) {
		if math.Abs(exact-float64(rounded[i])) > allowed {
			return true
		}
	}
	return false
}

// medians returns, for each member of x, the median of each coordinate. It passes over the rows
// that no member observes, which may be padding.
func medians(x, y engine.Batch[float64]) engine.Batch[float64] {
	n, d := x.Dims()
	all, column, observed := make([]float64, x.Count()*d), make([]float64, 0, n), make([]bool, n)
	for member := range x.Count() {
		readings := y.At(member)
		if x.IsShared() {
			readings = y.Data()
		}
		clear(observed)
		for i, reading := range readings {
			observed[i%n] = observed[i%n] || !math.IsNaN(reading)
		}
		for k := range d {
			column = column[:0]
			for i := range n {
				if coordinate := x.At(member)[i*d+k]; observed[i] && !math.IsNaN(coordinate-coordinate) {
					column = append(column, coordinate)
				}
			}
			if slices.Sort(column); len(column) > 0 {
				all[member*d+k] = column[len(column)/2]
			}
		}
	}
	if x.IsShared() {
		return engine.SharedVector(all)
	}
	return engine.Vectors(all, x.Count(), d)
}

// centred returns each member's points less its origin.
func centred[T engine.Float](points, origins engine.Batch[float64]) engine.Batch[T] {
	n, d := points.Dims()
	count := points.Count()
	if points.IsShared() {
		count = origins.Count()
	}
	moved := make([]T, 0, count*n*d)
	for member := range count {
		origin := origins.At(member)
		for i, coordinate := range points.At(member) {
			moved = append(moved, T(coordinate-origin[i%d]))
		}
	}
	if points.IsShared() && origins.IsShared() {
		return engine.SharedMatrix(moved, n, d)
	}
	return engine.Matrices(moved, count, n, d)
}
