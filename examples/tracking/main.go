// Tracking follows many simulated objects in the plane. Each reports its position at times of its own. Some reports
// are missed and some are wild, and at each tick some objects leave and new ones take their places.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

const (
	acceleration = 0.05 // the variance that a velocity gains in unit time
	noise        = 4.0  // the variance of a reported coordinate
	gate         = 18.4 // χ² with two degrees of freedom is above this once in 10,000 times
	vague        = 1e6  // the variance of what nothing is known of
)

// motion is a constant velocity under white acceleration, for the state x, y, vx, vy.
var motion = gaussian.Motion[float64]{
	F: engine.SharedMatrix([]float64{
		1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1,
		0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, // times dt
	}, 8, 4),
	Q: engine.SharedMatrix(scaled(acceleration, []float64{
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, // times dt
		0, 0, 0.5, 0, 0, 0, 0, 0.5, 0.5, 0, 0, 0, 0, 0.5, 0, 0, // times dt²
		1.0 / 3, 0, 0, 0, 0, 1.0 / 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, // times dt³
	}), 16, 4),
	Sensors: gaussian.Linear[float64]{H: engine.SharedMatrix([]float64{1, 0, 0, 0, 0, 1, 0, 0}, 2, 4), RDiag: engine.SharedScalar(noise)},
}

func scaled(by float64, entries []float64) []float64 {
	for i := range entries {
		entries[i] *= by
	}
	return entries
}

// follow returns the tracks after some ticks of the world.
func follow(ctx context.Context, e *engine.Engine[float64], w *world, ticks int) (tracks gaussian.Posterior[float64], err error) {
	count := len(w.objects)
	tracks.Mean, tracks.Cov = engine.Vectors(make([]float64, 4*count), count, 4), engine.Matrices(make([]float64, 16*count), count, 4, 4)
	for range ticks {
		for _, born := range w.tick() {
			clear(tracks.Mean.At(born))
			copy(tracks.Cov.At(born), []float64{vague, 0, 0, 0, 0, vague, 0, 0, 0, 0, vague, 0, 0, 0, 0, vague})
		}
		err = gaussian.Track(ctx, e, &tracks, tracks.Normal, motion, engine.Scalars(w.dt), engine.Vectors(w.reports, count, 2), gaussian.WithGate(gate))
		if err != nil {
			break
		}
	}
	return tracks, err
}

// A world is the truth, and the latest time step and report of each object.
type world struct {
	*rand.Rand
	objects     []object
	dt, reports []float64
}

type object struct {
	position, velocity [2]float64
	age                int // in ticks
	wild               bool
}

// settled is the age from which a track has pinned its object down. A younger one could not tell a wild report.
const settled = 8

func newWorld(count int) *world {
	return &world{rand.New(rand.NewPCG(1, 1)), make([]object, count), make([]float64, count), make([]float64, 2*count)}
}

// tick moves every object on, and returns the new ones.
func (w *world) tick() (born []int) {
	for i := range w.objects {
		o, dt := &w.objects[i], 0.5+w.Float64()
		if o.age == 0 || w.Float64() < 0.02 {
			*o = object{position: [2]float64{w.normal(1e4), w.normal(1e4)}, velocity: [2]float64{w.normal(100), w.normal(100)}}
			born = append(born, i)
		}
		fate := w.Float64()
		o.age, o.wild, w.dt[i] = o.age+1, fate < 0.01 && o.age >= settled, dt
		for axis := range 2 {
			push := w.normal(acceleration * dt)
			o.position[axis] += (o.velocity[axis]+push/2)*dt + w.normal(acceleration*dt*dt*dt/12)
			o.velocity[axis] += push
			if w.reports[2*i+axis] = o.position[axis] + w.normal(noise); o.wild {
				w.reports[2*i+axis] += 100
			} else if fate > 0.95 {
				w.reports[2*i+axis] = math.NaN()
			}
		}
	}
	return born
}

func (w *world) normal(variance float64) float64 { return w.NormFloat64() * math.Sqrt(variance) }

// A score compares the settled tracks with the truth, at the last tick.
type score struct {
	tracks, wild, wildRejected, othersRejected int
	miss, covered                              float64 // the mean error of a coordinate, and the share that are within two of their deviations
}

func (w *world) judge(tracks gaussian.Posterior[float64]) (s score) {
	for i, o := range w.objects {
		if o.age < settled {
			continue
		}
		miss := math.Abs(tracks.Mean.At(i)[0] - o.position[0])
		if s.tracks, s.miss = s.tracks+1, s.miss+miss; miss < 2*math.Sqrt(tracks.Cov.At(i)[0]) {
			s.covered++
		}
		switch rejected := tracks.Mahalanobis.Data()[i] > gate; {
		case o.wild && rejected:
			s.wild, s.wildRejected = s.wild+1, s.wildRejected+1
		case o.wild:
			s.wild++
		case rejected:
			s.othersRejected++
		}
	}
	s.miss, s.covered = s.miss/float64(s.tracks), s.covered/float64(s.tracks)
	return s
}

func run(count, ticks int) (score, error) {
	w, e := newWorld(count), engine.New[float64](cpu.New())
	tracks, err := follow(context.Background(), e, w, ticks)
	if err := errors.Join(err, e.Close()); err != nil {
		return score{}, err
	}
	return w.judge(tracks), nil
}

func main() {
	s, err := run(100_000, 40)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d settled tracks are off by %.2f on average, and a report by %.2f.\n", s.tracks, s.miss, math.Sqrt(2*noise/math.Pi))
	fmt.Printf("%.1f%% are within two of their standard deviations, as 95.4%% should be.\n", 100*s.covered)
	fmt.Printf("At the last tick the gate rejected %d of %d wild reports, and %d others.\n", s.wildRejected, s.wild, s.othersRejected)
}
