package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/fit"
)

// modelling holds the flags of schur fit that choose the model.
type modelling struct {
	kernel, trend      string
	periods            []string
	log                bool
	neighbours, starts int
}

func (m *modelling) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&m.kernel, "kernel", "rbf", "the covariance: rbf, matern12, matern32, matern52, or an `EXPRESSION` such as 'rbf + matern12*periodic(12)'")
	// This fails only for a flag that is missing or defined twice.
	_ = cmd.RegisterFlagCompletionFunc("kernel", cobra.FixedCompletions([]string{"rbf", "matern12", "matern32", "matern52"}, cobra.ShellCompDirectiveNoFileComp))
	m.trend = fit.TrendNames[fit.NoTrend]
	defineChoice(cmd, &m.trend, "trend", "a polynomial mean in x, whose uncertainty the bands carry", fit.TrendNames...)
	flags.StringSliceVar(&m.periods, "period", nil, "add a season for each of these `PERIODS` of the first x; for dates, in days or as day, week, year")
	flags.BoolVar(&m.log, "log", false, "fit the logarithm of y, and write predictions on the original scale")
	flags.Var((*positive)(&m.neighbours), "neighbours", "condition each point on only its N nearest readings, which lifts the limit on their number")
}

// fitter returns the model that the flags describe, for a first column of x that holds dates or else numbers.
func (m *modelling) fitter(dimensions int, dates bool) (fit.Fitter, error) {
	kernel, err := fit.ParseKernel(m.kernel, dates)
	if err != nil {
		return fit.Fitter{}, refuse("--kernel %q: %v", m.kernel, err)
	}
	for _, text := range m.periods {
		period, err := fit.ParsePeriod(text, dates)
		if err != nil {
			return fit.Fitter{}, refuse("--period: %v", err)
		}
		kernel = kernel.WithSeason(period)
	}
	return fit.Fitter{
		Dimensions: dimensions, Kernel: kernel, Trend: fit.Trend(slices.Index(fit.TrendNames, m.trend)),
		Log: m.log, Neighbours: m.neighbours, Starts: m.starts,
	}, nil
}
