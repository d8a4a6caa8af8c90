package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// The state is a position in the plane and its velocity. The position is read with unit noise.
const (
	trackCount   = 100_000
	acceleration = 0.5 // the variance that a velocity gains in unit time
	gate         = 13.8
)

func motion() gaussian.Motion[float64] {
	f, q := make([]float64, 2*16), make([]float64, 4*16)
	for p := range 2 {
		v := p + 2
		f[5*p], f[5*v], f[16+4*p+v] = 1, 1, 1
		q[16+5*v], q[32+4*p+v], q[32+4*v+p], q[48+5*p] = acceleration, acceleration/2, acceleration/2, acceleration/3
	}
	sensors := gaussian.Linear[float64]{H: engine.SharedMatrix([]float64{1, 0, 0, 0, 0, 1, 0, 0}, 2, 4), RDiag: engine.SharedScalar(1.0)}
	return gaussian.Motion[float64]{F: engine.SharedMatrix(f, 8, 4), Q: engine.SharedMatrix(q, 16, 4), Sensors: sensors}
}

// A track is what the plain loop keeps and finds.
type track struct {
	x                        [4]float64
	p                        [4][4]float64
	logEvidence, mahalanobis float64
}

// tick is the plain loop's body. It does nothing for the zeros and ones of F and H, and has no guards.
func (t *track) tick(dt, y0, y1 float64) {
	x, p := &t.x, &t.p
	x[0], x[1] = x[0]+dt*x[2], x[1]+dt*x[3]
	for j := range 4 {
		p[0][j], p[1][j] = p[0][j]+dt*p[2][j], p[1][j]+dt*p[3][j]
	}
	for i := range 4 {
		p[i][0], p[i][1] = p[i][0]+dt*p[i][2], p[i][1]+dt*p[i][3]
	}
	q := acceleration * dt
	for i := range 2 {
		p[i][i] += q * dt * dt / 3
		p[i][i+2] += q * dt / 2
		p[i+2][i] += q * dt / 2
		p[i+2][i+2] += q
	}
	if t.logEvidence, t.mahalanobis = 0, 0; math.IsNaN(y0) {
		return
	}
	s00, s01, s11, v0, v1 := p[0][0]+1, p[0][1], p[1][1]+1, y0-x[0], y1-x[1]
	det := s00*s11 - s01*s01
	inverse := 1 / det
	a, b, c := s11*inverse, -s01*inverse, s00*inverse
	if t.mahalanobis = a*v0*v0 + 2*b*v0*v1 + c*v1*v1; t.mahalanobis > gate {
		return
	}
	t.logEvidence = -(t.mahalanobis + math.Log(4*math.Pi*math.Pi*det)) / 2
	first, second := p[0], p[1]
	for i := range 4 {
		g0, g1 := first[i]*a+second[i]*b, first[i]*b+second[i]*c
		x[i] += g0*v0 + g1*v1
		for j := range i + 1 {
			p[i][j] -= g0*first[j] + g1*second[j]
			p[j][i] = p[i][j]
		}
	}
}

// ticks times tracks of which 5% are missed at each tick, and 5% are born again with the given variance in every state.
func ticks(e *engine.Engine[float64], variance float64) {
	const warmUp, rounds = 5, 40
	r, model, plain := rand.New(rand.NewPCG(1, 1)), motion(), make([]track, trackCount)
	var tracks gaussian.Posterior[float64]
	tracks.Mean, tracks.Cov = engine.Vectors(make([]float64, 4*trackCount), trackCount, 4), engine.Matrices(make([]float64, 16*trackCount), trackCount, 4, 4)
	dt, y := make([]float64, trackCount), make([]float64, 2*trackCount)
	var ours, theirs []float64
	for round := range warmUp + rounds {
		for i := range plain {
			if round == 0 || r.Float64() < 0.05 {
				plain[i] = track{}
				clear(tracks.Mean.At(i))
				clear(tracks.Cov.At(i))
				for j := range 4 {
					plain[i].p[j][j], tracks.Cov.At(i)[5*j] = variance, variance
				}
			}
			if dt[i], y[2*i], y[2*i+1] = 0.5+r.Float64(), r.NormFloat64(), r.NormFloat64(); r.Float64() < 0.05 {
				y[2*i], y[2*i+1] = math.NaN(), math.NaN()
			}
		}
		ours = append(ours, seconds(func() error {
			return gaussian.Track(ctx, e, &tracks, tracks.Normal, model, engine.Scalars(dt), engine.Vectors(y, trackCount, 2), gaussian.WithGate(gate))
		}))
		theirs = append(theirs, seconds(func() error {
			for i := range plain {
				plain[i].tick(dt[i], y[2*i], y[2*i+1])
			}
			return nil
		}))
	}
	for i := range plain {
		if agree := math.Abs(plain[i].x[2]-tracks.Mean.At(i)[2])+math.Abs(plain[i].logEvidence-tracks.LogEvidence.Data()[i]) < 1e-6; !agree {
			log.Fatalf("track %d differs from the plain loop's", i)
		}
	}
	fmt.Printf("tick, newborn variance %g (%d redone): schur %.0f ns a track, plain Go %.0f, ratio %s\n", variance, tracks.Redone,
		1e9*median(ours[warmUp:])/trackCount, 1e9*median(theirs[warmUp:])/trackCount, ratio(theirs[warmUp:], ours[warmUp:]))
}
