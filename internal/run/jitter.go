package run

import "github.com/schur/schur/internal/program"

// Jitter adds a multiple of its mean diagonal to a covariance, and writes the amount to
// the output "jitter". A stage calls it once. With jitter off it does neither.
type Jitter func(program.Symmetric) program.Symmetric

// jitterLadder holds the multiples to try. Each starts a little above the pivot floor.
var jitterLadder = [...][]float64{
	program.Float64: {0, 1e-12, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3},
	program.Float32: {0, 1e-5, 1e-4, 1e-3, 1e-2},
}

// A Rung is one multiple to try. The zero value stands for jitter being off.
type Rung struct {
	on       bool
	multiple float64
}

// On reports whether jitter was asked for.
func (r Rung) On() bool { return r.on }

// Ladder returns the rungs from none upwards, or only the zero one if jitter is off.
func Ladder[T program.Float](on bool) []Rung {
	if !on {
		return []Rung{{}}
	}
	var rungs []Rung
	for _, multiple := range jitterLadder[program.ElementOf[T]()] {
		rungs = append(rungs, Rung{true, multiple})
	}
	return rungs
}

// Raise returns variances plus the rung's multiple of scale, and reports the amount as a
// [Jitter] does. A stage calls it, or Add, once.
func (r Rung) Raise(variances, scale program.Value) program.Value {
	b := scale.Builder()
	if r.multiple > 0 {
		b.Rigour = max(b.Rigour, program.RankTests) // the pivots are bound to be suspect
		amount := scale.Scale(r.multiple)
		b.Output("jitter", amount)
		return variances.Add(amount)
	}
	if r.on {
		b.Output("jitter", b.Const(0))
	}
	return variances
}

// Add is Raise for the diagonal of s.
func (r Rung) Add(s program.Symmetric, scale program.Value) program.Symmetric {
	amount := r.Raise(scale.Builder().Const(0), scale)
	if r.multiple == 0 {
		return s
	}
	return s.PlusDiagonal(amount)
}

// Jitter is the rung's [Jitter].
func (r Rung) Jitter(s program.Symmetric) program.Symmetric {
	return r.Add(s, s.Diagonal().Sum().Scale(1/float64(max(1, s.Order()))))
}

// Jittered returns write as one stage, or with jitter on as one for each amount, from none upwards.
func Jittered[T program.Float](on bool, write func(*program.Builder, Jitter)) []Stage {
	var stages []Stage
	for _, rung := range Ladder[T](on) {
		stages = append(stages, func(b *program.Builder) { write(b, rung.Jitter) })
	}
	return stages
}
