package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Trend is a polynomial mean in x, whose coefficients are integrated out.
type Trend int

// Without a trend, the mean is that of the readings, and is taken as known.
const (
	NoTrend Trend = iota
	Constant
	Linear
	Quadratic
)

// TrendNames are the names of the trends.
var TrendNames = []string{NoTrend: "none", Constant: "constant", Linear: "linear", Quadratic: "quadratic"}

// A Coefficient multiplies the product of x − Origin in some dimensions: none for the constant, and one twice for a square.
type Coefficient struct {
	Dimensions       []int
	Value, Deviation float64
}

// A polynomial is the basis of a series' trend. Its monomials are of (x − origin)/unit, which runs from −1 to 1.
type polynomial struct {
	monomials    [][]int
	origin, unit []float64
}

// newPolynomial leaves out the powers that a dimension has too few values to tell apart.
func newPolynomial(trend Trend, s Series, dimensions int) (p polynomial) {
	if trend == NoTrend {
		return p
	}
	p.monomials = [][]int{{}}
	var varying, curved []int
	for k := range dimensions {
		column := s.column(k, dimensions)
		low, high, gaps := floats.Min(column), floats.Max(column), len(sortedGaps(column))
		p.origin, p.unit = append(p.origin, low/2+high/2), append(p.unit, high/2-low/2)
		if gaps >= 1 && trend >= Linear {
			varying, p.monomials = append(varying, k), append(p.monomials, []int{k})
		}
		if gaps >= 2 {
			curved = append(curved, k)
		}
	}
	for i, j := range varying {
		for _, k := range varying[i:] {
			if trend == Quadratic && (j != k || slices.Contains(curved, k)) {
				p.monomials = append(p.monomials, []int{j, k})
			}
		}
	}
	return p
}

// appendPoints appends each point with its monomials, and then points of zeros, to make so many.
func (p *polynomial) appendPoints(dst, points []float64, dimensions, count int) []float64 {
	if p.monomials == nil {
		return appendPadded(dst, points, count*dimensions, 0)
	}
	for x := range slices.Chunk(points, dimensions) {
		dst = append(dst, x...)
		for _, monomial := range p.monomials {
			value := 1.0
			for _, k := range monomial {
				value *= (x[k] - p.origin[k]) / p.unit[k]
			}
			dst = append(dst, value)
		}
	}
	return appendPadded(dst, nil, (count-len(points)/dimensions)*(dimensions+len(p.monomials)), 0)
}

// restore puts the coefficients into the model, in the units of x and of readings with the given
// deviation. The evidence under a flat prior depends on those units too.
func (p *polynomial) restore(m *Model, coefficients, cov []float64, deviation float64) {
	m.Origin = p.origin
	for i, monomial := range p.monomials {
		unit := deviation
		for _, k := range monomial {
			unit /= p.unit[k]
		}
		m.Trend = append(m.Trend, Coefficient{monomial, coefficients[i] * unit, math.Sqrt(cov[i*len(coefficients)+i]) * unit})
		m.LogEvidence += math.Log(unit)
	}
	if m.Trend != nil {
		m.Trend[0].Value += m.PriorMean
	}
}
