package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/internal/npy"
)

// compareEvidence remarks on a solve in which many matrices M meet one vector y. That is how models
// of the same data are compared: log N(y; 0, M) = −½(yᵀx + logdet + n log 2π). It says nothing where
// M is plainly no covariance, nor in float32, where yᵀx loses the digits that tell models apart.
func compareEvidence(ctx context.Context, p *problem, out *outcome) (string, error) {
	data := p.input("y")
	if p.Count < 2 || data == nil || data.Batched || data.Member.Size() == 0 || p.Holds("v") || p.Holds("--general") || p.precision != "float64" {
		return "", nil
	}
	y, x := make([]float64, data.Member.Size()), make([]float64, data.Member.Size())
	if err := npy.Read(ctx, data.array.Reader(), y); err != nil {
		return "", err
	}
	logdet, sign := []float64{0}, []float64{1}
	row := map[string][]float64{"x": x, "logdet": logdet, "sign": sign}
	readers := map[string]*npy.Reader{}
	for _, array := range out.results {
		if row[array.Name] != nil {
			readers[array.Name] = array.Reader()
		}
	}

	best, highest, terms := -1, math.Inf(-1), ""
	for member := range p.Count {
		for name, reader := range readers {
			if err := npy.Read(ctx, reader, row[name]); err != nil {
				return "", err
			}
		}
		quadratic := floats.Dot(y, x)
		if quadratic < 0 || sign[0] < 0 {
			return "", nil
		}
		if evidence := -(quadratic + logdet[0] + float64(len(y))*math.Log(2*math.Pi)) / 2; evidence > highest {
			best, highest, terms = member, evidence, fmt.Sprintf("logdet %.9g, yᵀx %.9g", logdet[0], quadratic)
		}
	}
	if best < 0 {
		return "", nil
	}
	which, err := describeMember(ctx, p, best)
	return fmt.Sprintf("Taking each matrix as the covariance of y, %s has the\nhighest log evidence, %.9g (%s).", which, highest, terms), err
}

// describeMember names a member, with the operands in which members differ by one number.
func describeMember(ctx context.Context, p *problem, member int) (string, error) {
	text := fmt.Sprintf("member %d", member)
	for _, in := range p.inputs {
		if in.Batched && in.Member.Size() == 1 {
			values := make([]float64, p.Count)
			if err := npy.Read(ctx, in.array.Reader(), values); err != nil {
				return "", err
			}
			text += fmt.Sprintf(" (%s %.5g)", in.Name, values[member])
		}
	}
	return text, nil
}
