package workload

import (
	"hash/crc64"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/internal/memory"
)

// An axis is a fixed length, or one of those that depend on the size.
type axis int

const (
	n axis = -1 - iota
	m
	nPlusM
)

func (a axis) length(s Size) int {
	switch a {
	case n:
		return s.N
	case m:
		return s.M
	case nPlusM:
		return s.N + s.M
	}
	return int(a)
}

type operand struct {
	name       string
	rows, cols axis
	fill       func(draw)
	shared     bool
	stream     string // operands with the same draw the same random numbers
}

func each(name string, rows, cols axis, fill func(draw)) operand {
	return operand{name: name, rows: rows, cols: cols, fill: fill, stream: name}
}

func shared(name string, rows, cols axis, fill func(draw)) operand {
	return operand{name: name, rows: rows, cols: cols, fill: fill, shared: true}
}

// A draw is one member of an operand, to be filled in.
type draw struct {
	*rand.PCG
	rows, cols int
	data       []float64
}

// between returns a uniform random number.
func (d draw) between(low, high float64) float64 {
	return low + (high-low)*float64(int64(d.Uint64()>>11))/(1<<53)
}

// generate draws count members. The first ones are the same whatever the count, and float32
// holds every value exactly, so that all contenders solve the same problems.
func (o operand) generate(size Size, count int) Array {
	a := Array{Name: o.name, Rows: o.rows.length(size), Cols: o.cols.length(size), Shared: o.shared}
	if o.shared {
		count = 1
	}
	a.Data = memory.Aligned[float64](count * a.Rows * a.Cols)
	source := rand.NewPCG(crc64.Checksum([]byte(o.stream), crc64.MakeTable(crc64.ISO)), uint64(size.N))
	for member := range count {
		data := a.At(member)
		o.fill(draw{source, a.Rows, a.Cols, data})
		for i, x := range data {
			data[i] = float64(float32(x))
		}
	}
	return a
}

func uniform(low, high float64) func(draw) {
	return func(d draw) {
		for i := range d.data {
			d.data[i] = d.between(low, high)
		}
	}
}

func constant(x float64) func(draw) { return uniform(x, x) }

func identity(d draw) {
	for i := range d.rows {
		d.data[i*d.cols+i] = 1
	}
}

var (
	standard  = uniform(-math.Sqrt(3), math.Sqrt(3)) // has variance 1
	variances = uniform(0.5, 2)
)

// unitRows gives each row a length near 1.
func unitRows(d draw) {
	bound := math.Sqrt(3 / float64(d.cols))
	uniform(-bound, bound)(d)
}

// small gives a matrix a norm below 1.
func small(d draw) {
	bound := 0.5 / math.Sqrt(float64(max(d.rows, d.cols)))
	uniform(-bound, bound)(d)
}

// definite gives a symmetric matrix whose eigenvalues are within 1 of the centre.
func definite(centre float64) func(draw) {
	return func(d draw) {
		small(d)
		for i := range d.rows {
			for j := range i {
				d.data[j*d.cols+i] = d.data[i*d.cols+j]
			}
			d.data[i*d.cols+i] += centre
		}
	}
}

var covariance = definite(2)

// vague is the customary covariance of a state about which nothing is known.
func vague(d draw) {
	for i := range d.rows {
		d.data[i*d.cols+i] = 1e6
	}
}

// persistent gives a transition that forgets slowly: its eigenvalues are within 0.1 of 0.9.
func persistent(d draw) {
	small(d)
	floats.Scale(0.1, d.data)
	for i := range d.rows {
		d.data[i*d.cols+i] += 0.9
	}
}

// everyOther leaves a gap at each odd index.
func everyOther(d draw) {
	standard(d)
	for i := 1; i < len(d.data); i += 2 {
		d.data[i] = math.NaN()
	}
}
