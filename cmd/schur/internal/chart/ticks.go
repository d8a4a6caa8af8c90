package chart

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// mostSteps bounds the intervals between the ticks of an axis.
const mostSteps = 6

// roundStep returns the least of 1, 2 or 5 times a power of ten that is no less than least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= least {
			return digit * power
		}
	}
	return 10 * power
}

// multiples labels each multiple of step from low to high.
func multiples(low, high, step float64, tick func(multiple float64) plot.Tick) (ticks []plot.Tick) {
	for i := range mostSteps + 1 {
		if multiple := (math.Ceil(low/step) + float64(i)) * step; multiple <= high {
			ticks = append(ticks, tick(multiple))
		}
	}
	return ticks
}

// roundTicks marks round numbers, and writes years without decimals.
type roundTicks struct{}

func (roundTicks) Ticks(low, high float64) []plot.Tick {
	return multiples(low, high, roundStep((high-low)/mostSteps), func(value float64) plot.Tick {
		return plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 12, 64)}
	})
}

// dateTicks marks the starts of years, months, days or hours, on an axis of days since 1970.
type dateTicks struct{}

func (dateTicks) Ticks(low, high float64) []plot.Tick {
	const month = 365.25 / 12
	least := (high - low) / mostSteps
	if least <= 10 {
		step, layout := roundStep(least), "2 Jan 2006"
		if least <= 0.5 {
			step, layout = dividing(least*24, 1.0/3600, 1.0/360, 1.0/60, 1.0/12, 0.25, 1, 3, 6, 12)/24, "2 Jan 15:04:05"
		}
		return multiples(low, high, step, func(day float64) plot.Tick { return plot.Tick{Value: day, Label: table.Time(day).Format(layout)} })
	}
	step, layout := 12*max(1, roundStep(least/month/12)), "2006"
	if least <= 6*month {
		step, layout = dividing(least/month, 1, 2, 3, 6), "Jan 2006"
	}
	const months1970 = 1970 * 12
	return multiples(months1970+low/month, months1970+high/month, step, func(months float64) plot.Tick {
		start := time.Date(0, time.Month(1+math.Round(months)), 1, 0, 0, 0, 0, time.UTC)
		return plot.Tick{Value: table.Days(start), Label: start.Format(layout)}
	})
}

// dividing returns the first of some rising steps that is no less than least, or else the last.
func dividing(least float64, steps ...float64) float64 {
	for len(steps) > 1 && steps[0] < least {
		steps = steps[1:]
	}
	return steps[0]
}
