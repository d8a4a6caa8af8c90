package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/gp"
)

func parsed(t *testing.T, text string) Kernel {
	k, err := ParseKernel(text, true)
	require.NoError(t, err)
	return k
}

func TestKernelsAreMultipliedOut(t *testing.T) {
	for text, want := range map[string]string{
		" RBF":                                "rbf",
		"rbf+matern12 * periodic( 1e+1 )":     "rbf + matern12*periodic(10)",
		"(rbf + matern52) * (periodic(year))": "rbf*periodic(365.25) + matern52*periodic(365.25)",
	} {
		assert.Equal(t, want, parsed(t, text).String())
	}
	for text, want := range map[string]string{
		"": "periodic(P) at the end", "rbf + gauss": `at "gauss"`, "rbf rbf": `wanted + or * at "rbf"`, "(rbf": "wanted ) at the end",
		"periodic": "needs its period", "periodic(-1)": "is no period", "periodic(inf)": "is no period", "periodic(week)": "a period for dates",
		"(rbf+rbf)*(rbf+rbf)*(rbf+rbf)": "more than 16 factors",
	} {
		_, err := ParseKernel(text, false)
		assert.ErrorContains(t, err, want, text)
	}
}

// sales grow by a hundredth a month, with a season that grows in proportion. The targets are the next two years.
func sales(months int) (s Series, future []float64) {
	random, level := rand.New(rand.NewPCG(uint64(months), 2)), 0.0
	for i := range months + 24 {
		month := float64(i)
		level = 0.7*level + 0.02*random.NormFloat64()
		y := 100 * math.Exp(month/100+0.2*math.Sin(2*math.Pi*month/12)+0.1*math.Cos(4*math.Pi*month/12)+level)
		if i >= months {
			s.At, future = append(s.At, month), append(future, y)
		} else if i%17 != 5 {
			s.X, s.Y = append(s.X, month), append(s.Y, y)
		}
	}
	return s, future
}

func TestATrendAndASeasonAreForecast(t *testing.T) {
	f := newFitter(t, 1)
	f.Kernel, f.Trend, f.Log = parsed(t, "matern12").WithSeason(12), Linear, true
	for _, c := range []struct{ months, neighbours int }{{70, 0}, {96, 12}} {
		f.Neighbours = c.neighbours
		s, future := sales(c.months)
		m := fitAll(t, f, s)[0]
		require.NoError(t, m.Err)
		assert.InDelta(t, 0.01, m.Trend[1].Value, 3*m.Trend[1].Deviation)
		assert.Less(t, m.Trend[1].Deviation, 0.001)
		held := 0
		for row, y := range future {
			e := m.Reading(row, math.NaN())
			assert.InEpsilon(t, y, e.Median, 0.1)
			assert.InEpsilon(t, e.Median*e.Median, e.Lower*e.Upper, 1e-12)
			assert.InEpsilon(t, (e.Upper-e.Lower)/3.92, e.Deviation, 0.01)
			if e.Lower <= y && y <= e.Upper {
				held++
			}
		}
		assert.GreaterOrEqual(t, held, 20)
		assert.False(t, m.Reverts)
	}
}

// restrictedEvidence is the textbook's, for a sum of RBF kernels in one dimension and the basis 1, x.
func restrictedEvidence(t *testing.T, s Series, m Model) float64 {
	n := len(s.Y)
	k, h, y := mat.NewDense(n, n, nil), mat.NewDense(n, 2, nil), mat.NewVecDense(n, s.Y)
	k.Apply(func(i, j int, sum float64) float64 {
		if i == j {
			sum = m.Noise + s.Errors[i]*s.Errors[i]
		}
		for _, term := range m.Terms {
			r := (s.X[i] - s.X[j]) / term.Lengthscales[0][0]
			sum += term.Variance * math.Exp(-r*r/2)
		}
		return sum
	}, k)
	h.Apply(func(i, j int, _ float64) float64 { return math.Pow(s.X[i], float64(j)) }, h)
	var precision, a, cov, projection mat.Dense
	require.NoError(t, precision.Inverse(k))
	a.Product(h.T(), &precision, h)
	require.NoError(t, cov.Inverse(&a))
	projection.Product(&precision, h, &cov, h.T(), &precision)
	logDet, _ := mat.LogDet(k)
	return -(mat.Inner(y, &precision, y) - mat.Inner(y, &projection, y) + logDet + math.Log(mat.Det(&a)) + float64(n-2)*math.Log(2*math.Pi)) / 2
}

func TestSumsWithKnownErrorsReachAMaximumOfTheRestrictedEvidence(t *testing.T) {
	f, series := newFitter(t, 1), []Series{wave(50, 1), wave(55, 1)}
	f.Kernel, f.Trend = parsed(t, "rbf + rbf"), Linear
	for i := range series {
		s := &series[i]
		for j, x := range s.X {
			s.Y[j], s.Errors = s.Y[j]+2*x+math.Sin(6*x), append(s.Errors, 0.1*float64(j%4))
		}
	}
	for i, m := range fitAll(t, f, series...) {
		require.NoError(t, m.Err)
		assert.InDelta(t, restrictedEvidence(t, series[i], m), m.LogEvidence, 1e-7)
		for _, parameter := range []*float64{&m.Noise, &m.Terms[0].Variance, &m.Terms[1].Variance, &m.Terms[0].Lengthscales[0][0], &m.Terms[1].Lengthscales[0][0]} {
			best := *parameter
			for _, factor := range []float64{0.99, 1.01} {
				*parameter = best * factor
				assert.Less(t, restrictedEvidence(t, series[i], m), m.LogEvidence+1e-6)
			}
			*parameter = best
		}
		assert.InEpsilon(t, math.Sqrt(m.Deviation[0]*m.Deviation[0]+m.Noise+9), m.Reading(0, 3).Deviation, 1e-12)
	}
}

func TestNeighboursLiftTheLimitAndComeCloseToTheExactModel(t *testing.T) {
	f, short := newFitter(t, 2), wave(151, 2)
	f.Kernel, f.Starts = Kernel{{{Kernel: gp.Matern32}}}, 2
	exact := fitAll(t, f, short)[0]
	f.Neighbours = 30
	local := fitAll(t, f, short)[0]
	assert.InDelta(t, exact.LogEvidence, local.LogEvidence, 0.5)
	assert.InEpsilon(t, exact.Noise, local.Noise, 0.02)
	assert.InDeltaSlice(t, exact.Mean, local.Mean, 0.1)

	var shares []float64
	f.Dimensions, f.Neighbours, f.Starts, f.Progress = 1, 6, 1, func(share float64) { shares = append(shares, share) }
	long := fitAll(t, f, wave(MostReadings+1, 1))[0]
	require.NoError(t, long.Err)
	assert.InEpsilon(t, 0.4*0.4, long.Noise, 0.05)
	assert.True(t, slices.IsSorted(shares), "%v", shares)
}

func TestATrendSuitsWhatXCanShow(t *testing.T) {
	f, plane, twoLevels, collinear, few := newFitter(t, 2), wave(30, 2), wave(31, 2), wave(32, 2), wave(8, 2)
	f.Trend = Quadratic
	for i := range plane.Y {
		plane.Y[i] = 1 + 2*plane.X[2*i]*plane.X[2*i+1]
	}
	for i := range twoLevels.Y {
		twoLevels.X[2*i+1] = float64(i % 2)
	}
	for i := range collinear.Y {
		collinear.X[2*i+1] = 3 * collinear.X[2*i]
	}
	m := fitAll(t, f, plane, twoLevels, collinear, few)
	require.NoError(t, m[0].Err)
	assert.Equal(t, []int{0, 1}, m[0].Trend[4].Dimensions)
	assert.InDelta(t, 2, m[0].Trend[4].Value, 1e-9)
	assert.InDelta(t, 1+2*floats.Prod(m[0].Origin), m[0].Trend[0].Value, 1e-9)
	assert.Len(t, m[1].Trend, 5)
	assert.ErrorContains(t, m[2].Err, "does not determine the trend")
	assert.ErrorContains(t, m[3].Err, "at least 9 readings for a quadratic trend")
}

// withEvent has a second column of x that is 1 in a single row, whose reading is raised by 10.
func withEvent(s Series, row int) Series {
	with := Series{Y: slices.Clone(s.Y)}
	for _, x := range s.X {
		with.X = append(with.X, x, 0)
	}
	with.X[2*row+1], with.Y[row] = 1, s.Y[row]+10
	return with
}

func TestASingleEventGetsItsCoefficient(t *testing.T) {
	f := newFitter(t, 2)
	f.Trend, f.Starts = Linear, 2
	short := fitAll(t, f, withEvent(wave(40, 1), 7))[0]

	f.Neighbours, f.Starts = 8, 1
	long, collinear := wave(1000, 1), wave(60, 2)
	sample, missed := (&subject{Series: long, axes: make([]axis, 1)}).pilotRows(), 0
	for slices.Contains(sample, missed) {
		missed++
	}
	for i := range collinear.Y {
		collinear.X[2*i+1] = 3 * collinear.X[2*i]
	}
	local := fitAll(t, f, withEvent(long, missed), collinear)
	for _, m := range []Model{short, local[0]} {
		require.NoError(t, m.Err)
		assert.InDelta(t, 10, m.Trend[2].Value, 3*m.Trend[2].Deviation)
		assert.InDelta(t, 0.4, m.LOOError, 0.15)
	}
	assert.ErrorContains(t, local[1].Err, "does not determine the trend")
}

func TestReadingsWithoutALogarithmOrAnErrorFailAlone(t *testing.T) {
	f, zero, unknown := newFitter(t, 1), wave(10, 1), wave(10, 1)
	f.Log, zero.Y[3], unknown.Errors = true, 0, slices.Repeat([]float64{math.NaN()}, 10)
	m := fitAll(t, f, zero, unknown, wave(10, 1))
	assert.ErrorContains(t, m[0].Err, "the reading 0, which has no logarithm")
	assert.ErrorContains(t, m[1].Err, "known error")
	assert.NoError(t, m[2].Err)
	assert.InDelta(t, 0, zero.Y[3], 0)
}
