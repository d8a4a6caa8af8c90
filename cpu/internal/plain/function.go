package plain

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// apply returns f of single numbers. It ignores the operands that f does not take.
func apply[T program.Float](f program.Func, a, b, c T) T {
	switch f {
	case program.Neg:
		return -a
	case program.Abs:
		return T(math.Abs(float64(a)))
	case program.Sqrt:
		return T(math.Sqrt(float64(a)))
	case program.Exp:
		return T(exponential(float64(a - b)))
	case program.Log:
		return T(logarithm(float64(a)))
	case program.Erfcx:
		return T(erfcx(float64(a)))
	case program.Binade:
		return binade(a)
	case program.Add:
		return a + b
	case program.Sub:
		return a - b
	case program.Mul:
		return a * b
	case program.Div:
		return a / b
	case program.Max:
		return max(a, b)
	case program.Min:
		return min(a, b)
	case program.Less:
		return choose[T](a < b, 1, 0)
	case program.Equal:
		return choose[T](a == b, 1, 0)
	case program.MulAdd:
		return a*b + c
	case program.Select:
		return choose(a != 0, b, c)
	}
	panic("plain: unknown function")
}

func choose[T program.Float](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// binade clears all but the exponent's bits.
func binade[T program.Float](a T) T {
	if program.ElementOf[T]() == program.Float32 {
		return T(math.Float32frombits(math.Float32bits(float32(a)) & (0xff << 23)))
	}
	return T(math.Float64frombits(math.Float64bits(float64(a)) & (0x7ff << 52)))
}

// exponential is math.Exp, which on amd64 overflows too soon.
func exponential(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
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
		return exponential(square) * math.Erfc(x) * (1 + math.FMA(x, x, -square))
	}
	// Laplace's continued fraction: √π·erfcx(x) = 1/(x + ½/(x + 1/(x + (3/2)/(x + …)))).
	tail := x
	for k := 16.0; k > 0; k-- {
		tail = x + k/2/tail
	}
	return 1 / math.SqrtPi / tail
}
