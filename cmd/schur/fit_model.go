package main

import (
	"github.com/spf13/cobra"

	"github.com/schur/schur/internal/fit"
)

// modelling holds the flags of schur fit that choose the model.
type modelling struct{ fit.Options }

func (m *modelling) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&m.Kernel, "kernel", "rbf", "the covariance: rbf, matern12, matern32, matern52, or an `EXPRESSION` such as 'rbf + matern12*periodic(12)'")
	// This fails only for a flag that is missing or defined twice.
	_ = cmd.RegisterFlagCompletionFunc("kernel", cobra.FixedCompletions([]string{"rbf", "matern12", "matern32", "matern52"}, cobra.ShellCompDirectiveNoFileComp))
	m.Trend = fit.TrendNames[fit.NoTrend]
	defineChoice(cmd, &m.Trend, "trend", "a polynomial mean in x, whose uncertainty the bands carry", fit.TrendNames...)
	flags.StringSliceVar(&m.Periods, "period", nil, "add a season for each of these `PERIODS` of the first x; for dates, in days or as day, week, year")
	flags.BoolVar(&m.Log, "log", false, "fit the logarithm of y, and write predictions on the original scale")
	flags.Var((*positive)(&m.Neighbours), "neighbours", "condition each point on only its N nearest readings, which lifts the limit on their number")
}
