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

// Jittered returns write as one stage, or with jitter on as one for each amount, from none upwards.
func Jittered[T program.Float](on bool, write func(*program.Builder, Jitter)) []Stage {
	if !on {
		none := func(s program.Symmetric) program.Symmetric { return s }
		return []Stage{func(b *program.Builder) { write(b, none) }}
	}
	var stages []Stage
	for _, multiple := range jitterLadder[program.ElementOf[T]()] {
		stages = append(stages, func(b *program.Builder) {
			write(b, func(s program.Symmetric) program.Symmetric {
				if multiple == 0 || s.Order() == 0 {
					b.Output("jitter", b.Const(0))
					return s
				}
				amount := s.Diagonal().Sum().Scale(multiple / float64(s.Order()))
				b.Output("jitter", amount)
				return s.PlusDiagonal(amount)
			})
		})
	}
	return stages
}
