package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/schur/schur"
	"github.com/schur/schur/cmd/schur/internal/chart"
	"github.com/schur/schur/cmd/schur/internal/panel"
	"github.com/schur/schur/cmd/schur/internal/source"
	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/cpu"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/fit"
)

// fitting is a command line of schur fit.
type fitting struct {
	modelling
	names                   panel.Names
	table, at, output, plot string
	json                    bool
	backend                 string
	threads                 int
	dialect                 table.Dialect
}

func newFit() *cobra.Command {
	f := &fitting{backend: "auto"}
	cmd := &cobra.Command{
		Use:     "fit TABLE --x COL[,COL] --y COL [--group COL]",
		GroupID: catalog.Processes,
		Short:   "Fit a Gaussian process to each series of a table",
		Long: fmt.Sprintf(`Fits one Gaussian process to each group of a table that has a row for each reading.

A group's lengthscales, variances and noise maximise the evidence. Its prior mean is its sample mean,
so to forecast, give a --trend and any --period. Dates count in days. A group may have from %d to
%d readings, or with --neighbours any number. With two columns of x, --plot draws maps.

A column is given by its name or, where none has that name, by its number from 1. The header may stand
in a # or %% comment, or be absent. TABLE may be a pipe, or - for standard input.
An empty cell, NA, . or *** is a gap. A mark such as -9999 stops the fit until --missing settles it.`, fit.FewestReadings, fit.MostReadings),
		Example: indent(`schur fit examples/grunfeld.csv --x year --y invest --group firm --plot firms.png
schur fit examples/co2.csv --x date --y co2 -o filled.csv
schur fit examples/grunfeld.csv --x year --y invest --group firm --log --trend linear --kernel matern32
schur fit examples/grunfeld.csv --x 2 --y 3 --group 1 --missing -9999`),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || len(f.names.X) == 0 || slices.Contains(f.names.X, "") || f.names.Y == "" {
				return errors.New("wanted one TABLE, and the names of its columns as --x and --y (or their numbers)")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.table = args[0]
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.names.X, "x", nil, "the `COLUMNS` of numbers or dates that y depends on")
	flags.StringVar(&f.names.Y, "y", "", "the `COLUMN` of readings; an empty cell is predicted")
	flags.StringVar(&f.names.Group, "group", "", "the `COLUMN` that tells the series apart")
	flags.StringVar(&f.names.Error, "error", "", "the `COLUMN` of each reading's known standard deviation, besides the noise that is learnt")
	f.define(cmd)
	flags.StringVar(&f.at, "at", "", "predict at the rows of this `TABLE`, not at the input's")
	flags.StringVarP(&f.output, "output", "o", "", "write the predictions to a .csv `FILE`")
	flags.StringVar(&f.plot, "plot", "", "draw the readings, mean and bands, or maps, in a .png or .svg `FILE`")
	flags.BoolVar(&f.json, "json", false, "print what was learnt as one JSON object")
	flags.Var((*positive)(&f.Starts), "starts", fmt.Sprintf("search from N starts (default %d for each column of x)", fit.StartsPerDimension))
	defineBackend(cmd, &f.backend, &f.threads)
	flags.StringArrayVar(&f.dialect.Missing, "missing", nil, "`TEXT` that marks a missing value; may be repeated; none says that an odd number is a reading")
	defineChoice(cmd, &f.dialect.Header, "header", "whether a first row of numbers names the columns", table.Yes, table.No)
	defineChoice(cmd, &f.dialect.Decimal, "decimal", "the decimal mark", table.Point, table.Comma)
	defineChoice(cmd, &f.dialect.Dates, "dates", "the order of year, month and day", table.YMD, table.DMY, table.MDY, table.None)
	flags.Var((*positive)(&f.dialect.FirstYear), "first-year", "the earliest `YEAR` that two digits can stand for")
	return cmd
}

func (f *fitting) run(cmd *cobra.Command) error {
	switch {
	case f.at != "" && f.json && f.output == "":
		return refuse("--json prints no predictions; with --at, give -o FILE.csv for them")
	case f.dialect.FirstYear != 0 && len(strconv.Itoa(f.dialect.FirstYear)) != 4:
		return refuse("--first-year is %d; wanted a year of four digits, such as 1950", f.dialect.FirstYear)
	}
	study, err := f.read(cmd)
	if err != nil {
		return err
	}
	if study.Fitter, err = f.Fitter(len(study.X), study.Inputs[0].Dates); err != nil {
		return inputError{err}
	}
	files := plannedFiles{}
	defer files.Close()
	if err := f.plan(files, study); err != nil {
		return err
	}
	if study.Models, err = f.fit(cmd, study); err != nil {
		return err
	}
	printNotes(cmd, f.table, study.Report().Remarks())
	failed, failures := study.Report().Failures()
	if failed == len(study.Models) {
		return inputError{failures}
	}
	if err := files.write(cmd.Context()); err != nil {
		return err
	}
	if f.plot != "" && len(study.Series) > chart.MostGroups {
		cmd.PrintErrf("%s shows the first %d of %d groups.\n", f.plot, chart.MostGroups, len(study.Series))
	}
	if err := f.report(cmd.OutOrStdout(), study); err != nil || failed == 0 {
		return err
	}
	return partialError{failures}
}

func (f *fitting) read(cmd *cobra.Command) (*panel.Study, error) {
	if err := source.CheckUnread(f.at, f.table); err != nil {
		return nil, inputError{err}
	}
	readings, err := readPanel(cmd, f.table, func(text string) (*panel.Panel, error) { return panel.Read(text, f.dialect, f.names) })
	if err != nil {
		return nil, err
	}
	var targets *panel.Panel
	if f.at != "" {
		if targets, err = readPanel(cmd, f.at, func(text string) (*panel.Panel, error) { return readings.ReadTargets(text, f.dialect) }); err != nil {
			return nil, err
		}
	} else if f.output != "" {
		targets = readings
	}
	study := readings.Study(targets)
	if len(study.Series) == 0 {
		return nil, refuse("%s: no row has every x", source.Name(f.table))
	}
	return study, nil
}

func readPanel(cmd *cobra.Command, path string, parse func(text string) (*panel.Panel, error)) (*panel.Panel, error) {
	p, err := unlessInterrupted(cmd.Context(), func() (*panel.Panel, error) {
		file, err := source.Open(path)
		if err != nil {
			return nil, err
		}
		text, err := table.ReadText(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		return parse(text)
	})
	if err != nil {
		return nil, inputError{draft.Named(source.Name(path), err)}
	}
	printNotes(cmd, path, p.Notes)
	return p, nil
}

func printNotes(cmd *cobra.Command, path string, notes []string) {
	for _, note := range notes {
		cmd.PrintErrf("%s: %s.\n", source.Name(path), note)
	}
}

func (f *fitting) fit(cmd *cobra.Command, study *panel.Study) (models []fit.Model, err error) {
	e, err := schur.Open[float64](f.backend, cpu.WithThreads(f.threads))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	show, finish := shareMeter(cmd.ErrOrStderr(), "fitting")
	defer finish()
	fitter := study.Fitter
	fitter.Engine, fitter.Progress = e, show
	return fitter.Fit(cmd.Context(), study.Series)
}

func (f *fitting) report(w io.Writer, study *panel.Study) error {
	if f.json {
		return study.Report().WriteJSON(w)
	}
	if err := study.WriteSummary(w); err != nil || f.at == "" || f.output != "" {
		return err
	}
	fmt.Fprintln(w)
	return study.WriteCSV(w)
}
