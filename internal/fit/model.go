package fit

import "math"

// A Model is what was learnt of a series. If Err is not nil, it says why there is nothing else.
// With Log, all its fields are about the logarithms of the readings.
type Model struct {
	Log       bool
	PriorMean float64 // the mean of the readings

	Lengthscale     []float64 // of the first factor of the first term
	Variance, Noise float64   // the variance is the first term's
	Terms           []FittedTerm
	Trend           []Coefficient
	Origin          []float64 // of the trend
	UsualError      float64   // the median of the readings' known deviations, or 0

	LogEvidence float64
	LOOError    float64 // the root mean square error of predicting each reading from the others

	// Readings that repeat both the x and the y of an earlier one are either left out as copies, or count as replicates.
	Copies, Ties int
	Constant     []int // the dimensions in which x does not vary, and whose lengthscales mean nothing
	// Reverts says that there is no trend, and that some row of At is so far beyond the readings that its prediction falls back to their mean.
	Reverts bool
	// UnseenPeriod is a period that the readings cannot show, being no more than their usual gap or longer than their span; or 0.
	UnseenPeriod float64

	Mean, Deviation []float64 // of the process, without noise, at each row of At

	Err error
}

// A FittedTerm is a term with its hyperparameters.
type FittedTerm struct {
	Term
	Variance     float64
	Lengthscales [][]float64 // for each factor, one in each dimension. A periodic factor has just one, which has no unit
}

// normal975 is the 97.5th percentile of the standard normal distribution.
const normal975 = 1.959963984540054

// An Estimate is a distribution on the scale of the readings, with its central 95% interval. It is normal, or with Log log-normal.
type Estimate struct{ Mean, Deviation, Lower, Median, Upper float64 }

func (m *Model) estimate(mean, deviation float64) Estimate {
	e := Estimate{mean, deviation, mean - normal975*deviation, mean, mean + normal975*deviation}
	if !m.Log {
		return e
	}
	average := math.Exp(mean + deviation*deviation/2)
	return Estimate{average, average * math.Sqrt(math.Expm1(deviation*deviation)), math.Exp(e.Lower), math.Exp(mean), math.Exp(e.Upper)}
}

// Process returns the posterior of the process at a row of At.
func (m *Model) Process(row int) Estimate { return m.estimate(m.Mean[row], m.Deviation[row]) }

// Reading returns the distribution of a new reading at a row of At. Its known deviation is as in
// [Series.Errors], or NaN for the usual one.
func (m *Model) Reading(row int, known float64) Estimate {
	if math.IsNaN(known) {
		known = m.UsualError
	} else if m.Log {
		known /= math.Exp(m.Mean[row])
	}
	return m.estimate(m.Mean[row], math.Hypot(m.Deviation[row], math.Sqrt(m.Noise+known*known)))
}

// EstimateNames are those of the columns of a table of predictions.
var EstimateNames = [...]string{"mean", "sd", "lower", "upper", "reading_sd", "reading_lower", "reading_upper", "median"}

// Estimates returns a row of that table, given what [Model.Reading] takes. It is NaN for a model that is nil or has failed.
func (m *Model) Estimates(row int, known float64) (estimates [len(EstimateNames)]float64) {
	if m == nil || m.Err != nil {
		for i := range estimates {
			estimates[i] = math.NaN()
		}
		return estimates
	}
	p, r := m.Process(row), m.Reading(row, known)
	return [...]float64{p.Mean, p.Deviation, p.Lower, p.Upper, r.Deviation, r.Lower, r.Upper, p.Median}
}
