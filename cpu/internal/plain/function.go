package plain

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Function returns f for single numbers. It ignores the operands that f does not take.
func Function[T program.Float](f program.Func) func(a, b, c T) T {
	switch f {
	case program.Neg:
		return func(a, _, _ T) T { return -a }
	case program.Abs:
		return widened[T](math.Abs)
	case program.Sqrt:
		return widened[T](math.Sqrt)
	case program.Exp:
		return widened[T](math.Exp)
	case program.Log:
		return widened[T](logarithm)
	case program.Erfcx:
		return widened[T](erfcx)
	case program.Binade:
		return binade[T]
	case program.Add:
		return func(a, b, _ T) T { return a + b }
	case program.Sub:
		return func(a, b, _ T) T { return a - b }
	case program.Mul:
		return func(a, b, _ T) T { return a * b }
	case program.Div:
		return func(a, b, _ T) T { return a / b }
	case program.Max:
		return func(a, b, _ T) T { return max(a, b) }
	case program.Min:
		return func(a, b, _ T) T { return min(a, b) }
	case program.Less:
		return func(a, b, _ T) T { return choose[T](a < b, 1, 0) }
	case program.Equal:
		return func(a, b, _ T) T { return choose[T](a == b, 1, 0) }
	case program.MulAdd:
		return func(a, b, c T) T { return a*b + c }
	case program.Select:
		return func(a, b, c T) T { return choose(a != 0, b, c) }
	}
	panic("plain: unknown function")
}

func widened[T program.Float](f func(float64) float64) func(a, b, c T) T {
	return func(a, _, _ T) T { return T(f(float64(a))) }
}

func choose[T program.Float](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// binade clears all but the exponent's bits.
func binade[T program.Float](a, _, _ T) T {
	if program.ElementOf[T]() == program.Float32 {
		return T(math.Float32frombits(math.Float32bits(float32(a)) & (0xff << 23)))
	}
	return T(math.Float64frombits(math.Float64bits(float64(a)) & (0x7ff << 52)))
}

// logarithm is math.Log, which on amd64 is wrong for subnormal numbers.
func logarithm(x float64) float64 {
	if x < program.Float64.Tiny() {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// erfcx returns exp(x²)·erfc(x).
func erfcx(x float64) float64 {
	if x < -27 {
		return math.Inf(1)
	}
	if x < 10 {
		// The rounding error of x², which exp would magnify, is put back.
		square := x * x
		return math.Exp(square) * math.Erfc(x) * (1 + math.FMA(x, x, -square))
	}
	// Laplace's continued fraction: √π·erfcx(x) = 1/(x + ½/(x + 1/(x + (3/2)/(x + …)))).
	tail := x
	for k := 16.0; k > 0; k-- {
		tail = x + k/2/tail
	}
	return 1 / (math.SqrtPi * tail)
}
