package gp

import (
	"math"

	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A process is a Prior or a Model within a program. Programs work in units of its standard deviation,
// which spares them a pass over every matrix.
type process struct {
	form
	factors         [][]correlation // of each term; the first carries the term's share of the variance
	mean, variance  program.Value   // the variance is that of all terms
	unit, deviation program.Value   // the variance, or 1 if that is 0; and its root
	priorVariance   program.Value   // the variance in that unit
}

func (f form) readProcess(b *program.Builder) process {
	variances, zero, one := b.Matrix("Variance"), b.Const(0), b.Const(1)
	posterior.RequireVariances(variances)
	p := process{form: f, mean: zero, variance: variances.Sum()}
	p.unit, p.priorVariance = p.variance.Select(p.variance, one), p.variance.Select(one, zero)
	p.deviation = p.unit.Sqrt()
	if b.Has("Mean") {
		p.mean = b.Matrix("Mean")
	}
	if f.isModel() {
		p.factors = readTerms(b, f.terms, variances.Div(p.unit).Log())
		return p
	}
	only := newCorrelation(f.kernel, b.Matrix("Lengthscale"))
	only.logVariance = p.variance.Select(zero, b.Const(math.Inf(-1)))
	p.factors = [][]correlation{{only}}
	return p
}

func readTerms(b *program.Builder, terms []Term, logShares program.Value) [][]correlation {
	factors, row, periodic := make([][]correlation, len(terms)), 0, 0
	for t, term := range terms {
		for _, kernel := range term {
			lengthscale := b.Matrix("Lengthscale").Rows(program.At(row)).T()
			if row++; kernel == Periodic {
				factors[t] = append(factors[t], newPeriodic(lengthscale, b.Matrix("Period").Rows(program.At(periodic))))
				periodic++
			} else {
				factors[t] = append(factors[t], newCorrelation(kernel, lengthscale))
			}
		}
		factors[t][0].logVariance = logShares.Rows(program.At(t))
	}
	return factors
}

// coordinates and basisValues view the two kinds of columns of some points.
func (p process) coordinates(x program.Value) program.Value {
	return x.Cols(program.Range(0, x.Width()-p.basis))
}

func (p process) basisValues(x program.Value) program.Value {
	return x.Cols(program.Range(x.Width()-p.basis, x.Width()))
}

// products returns each term's value, given a way to evaluate a factor. Like a factor, a product stops falling at maxExponent.
func (p process) products(part program.Part, evaluate func(correlation) program.Value) []program.Value {
	least := p.priorVariance.Scale(math.Exp(-maxExponent[p.unit.Builder().Element]))
	terms := make([]program.Value, len(p.factors))
	for t, factors := range p.factors {
		terms[t] = evaluate(factors[0])
		for _, factor := range factors[1:] {
			terms[t] = part.Map(program.Max, part.Map(program.Mul, terms[t], evaluate(factor)), least)
		}
	}
	return terms
}

func sum(part program.Part, terms []program.Value) program.Value {
	total := terms[0]
	for _, term := range terms[1:] {
		total = part.Map(program.Add, total, term)
	}
	return total
}

// termsAmong returns the lower triangle of each term's covariance of the rows of x.
func (p process) termsAmong(x program.Value) []program.Value {
	return p.products(program.Lower, func(c correlation) program.Value { return c.among(p.coordinates(x)).Lower() })
}

// among returns the covariances of the rows of x with each other.
func (p process) among(x program.Value) program.Symmetric {
	return sum(program.Lower, p.termsAmong(x)).AsSymmetric()
}

// between returns the covariance of each row of x with each row of y.
func (p process) between(x, y program.Value) program.Value {
	return sum(program.Full, p.products(program.Full, func(c correlation) program.Value { return c.between(p.coordinates(x), p.coordinates(y)) }))
}

// pairwise returns the covariance of each row of x with the same row of y.
func (p process) pairwise(x, y program.Value) program.Value {
	return sum(program.Full, p.products(program.Full, func(c correlation) program.Value { return c.pairwise(p.coordinates(x), p.coordinates(y)) }))
}

// standardised returns values of the process in its own units, and restored undoes that.
func (p process) standardised(y program.Value) program.Value {
	if y.Builder().Has("Mean") {
		y = y.Sub(p.mean)
	}
	return y.Mul(p.deviation.Reciprocal())
}

func (p process) restored(v program.Value) program.Value { return v.MulAdd(p.deviation, p.mean) }

// restoredDensity turns the log density of count standardised values into that of the values.
func (p process) restoredDensity(logDensity, count program.Value) program.Value {
	return logDensity.Sub(count.Mul(p.deviation.Log()))
}
