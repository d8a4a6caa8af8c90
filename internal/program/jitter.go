package program

// Jitter says what a program adds to a covariance that may not be definite. The zero value is off.
type Jitter struct {
	On    bool
	Level int // 0 adds nothing, and says so
}

// jitterMultiples holds, for each level, a multiple of the mean diagonal. They start a little above the pivot floor.
var jitterMultiples = [...][]float64{
	Float64: {0, 1e-12, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3},
	Float32: {0, 1e-5, 1e-4, 1e-3, 1e-2},
}

// JitterLevels returns how many levels there are.
func (e Element) JitterLevels() int { return len(jitterMultiples[e]) }

// PlusJitter returns the variances plus the program's multiple of scale. If jitter is on, it writes
// that amount to the output "jitter", and the runner tries a member that fails at the next level.
// A program adds jitter once.
func (v Value) PlusJitter(scale Value) Value {
	b := v.b
	if !b.Jitter.On {
		return v
	}
	if b.jittered = true; b.Jitter.Level == 0 {
		b.Output("jitter", b.Const(0))
		return v
	}
	b.Rigour = max(b.Rigour, RankTests) // the pivots are bound to be suspect
	amount := scale.Scale(jitterMultiples[b.Element][b.Jitter.Level])
	b.Output("jitter", amount)
	return v.Add(amount)
}

// PlusJitter is [Value.PlusJitter] for the diagonal of s.
func (s Symmetric) PlusJitter(scale Value) Symmetric {
	amount := scale.b.Const(0).PlusJitter(scale)
	if scale.b.Jitter.Level == 0 {
		return s
	}
	return s.PlusDiagonal(amount)
}

// Jittered is PlusJitter on the scale of the mean diagonal.
func (s Symmetric) Jittered() Symmetric {
	return s.PlusJitter(s.Diagonal().Sum().Scale(1 / float64(max(1, s.Order()))))
}
