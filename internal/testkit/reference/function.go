package reference

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// arithmetic describes the rounding of an element type.
type arithmetic struct {
	single        bool
	epsilon, tiny float64
}

func arithmeticOf(e program.Element) arithmetic {
	return arithmetic{e == program.Float32, e.Epsilon(), e.Tiny()}
}

func (a arithmetic) round(x float64) float64 {
	if a.single {
		return float64(float32(x))
	}
	return x
}

// slack returns the given number of rounding errors in a number of the given size.
func (a arithmetic) slack(roundings, size float64) float64 {
	return roundings * a.epsilon * max(math.Abs(size), a.tiny)
}

// apply returns f of the operands. Its tolerance is f's own, and what moving each operand
// by its tolerance does.
func (a arithmetic) apply(f program.Func, operands [3]Number) Number {
	x := [3]float64{operands[0].X, operands[1].X, operands[2].X}
	y := a.evaluate(f, x)
	result := Number{X: a.round(y)}
	switch f {
	case program.Neg, program.Abs, program.Binade, program.Less, program.Equal, program.Select: // exact
	case program.Add, program.Sub, program.Mul, program.Div, program.Sqrt:
		result.Tolerance = a.slack(1, y)
	case program.MulAdd:
		result.Tolerance = a.slack(2, math.Abs(x[0]*x[1])+math.Abs(x[2]))
	case program.Exp, program.Log:
		result.Tolerance = a.slack(4, y)
	case program.Erfcx:
		result.Tolerance = a.slack(16, y)
	case program.Max, program.Min:
		if x[0] == 0 && x[1] == 0 {
			result.Tolerance = a.slack(1, 0) // either zero will do
		}
	default:
		panic("reference: unknown function")
	}
	for k, operand := range operands {
		if operand.Tolerance > 0 {
			low, high := x, x
			low[k], high[k] = x[k]-operand.Tolerance, x[k]+operand.Tolerance
			result.Tolerance += max(math.Abs(a.evaluate(f, low)-y), math.Abs(a.evaluate(f, high)-y), a.slack(1, y))
		}
	}
	return result
}

func (a arithmetic) evaluate(f program.Func, operands [3]float64) float64 {
	x, y, z := operands[0], operands[1], operands[2]
	switch f {
	case program.Neg:
		return -x
	case program.Abs:
		return math.Abs(x)
	case program.Sqrt:
		return math.Sqrt(x)
	case program.Exp:
		return exp(a.round(x - y))
	case program.Log:
		return log(x)
	case program.Erfcx:
		return erfcx(x)
	case program.Binade:
		return a.binade(x)
	case program.Add:
		return x + y
	case program.Sub:
		return x - y
	case program.Mul:
		return x * y
	case program.Div:
		return x / y
	case program.Max:
		return max(x, y)
	case program.Min:
		return min(x, y)
	case program.Less:
		return either(x < y, 1, 0)
	case program.Equal:
		return either(x == y, 1, 0)
	case program.MulAdd:
		return x*y + z
	case program.Select:
		return either(x != 0, y, z)
	}
	panic("reference: unknown function")
}

func either(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

func (a arithmetic) binade(x float64) float64 {
	if x-x != 0 {
		return math.Inf(1)
	}
	_, exponent := math.Frexp(x)
	return either(math.Abs(x) < a.tiny, 0, math.Ldexp(0.5, exponent))
}

// exp stays clear of the top of math.Exp's range, where it overflows too soon on amd64.
func exp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log stays clear of subnormal numbers, for which math.Log is wrong on amd64.
func log(x float64) float64 {
	if fraction, exponent := math.Frexp(x); exponent < -1000 {
		return math.Log(fraction) + float64(exponent)*math.Ln2
	}
	return math.Log(x)
}

// erfcx splits x so that the square of its head is exact, or for large x sums the
// asymptotic series Σ (−1)ᵏ(2k − 1)!!/(2x²)ᵏ.
func erfcx(x float64) float64 {
	if x < -30 {
		return math.Inf(1)
	}
	if x < 20 {
		head := float64(float32(x))
		return exp(head*head) * math.Exp((x-head)*(x+head)) * math.Erfc(x)
	}
	sum, term := 1.0, 1.0
	for k := 1.0; k < 24; k += 2 {
		term *= -k / (2 * x * x)
		sum += term
	}
	return sum / math.SqrtPi / x
}
