package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// settings are the flags that every operation has.
type settings struct {
	output             string
	json               bool
	backend, precision string
	threads, repeat    int
	dialect            table.Dialect
}

func defineSettings(cmd *cobra.Command) *settings {
	s := &settings{backend: "auto", precision: "float64"}
	cmd.Flags().StringVarP(&s.output, "output", "o", "", "write the results to an .npz or .json `FILE`")
	cmd.Flags().BoolVar(&s.json, "json", false, "print the results as one JSON object")
	defineBackend(cmd, &s.backend, &s.threads)
	defineChoice(cmd, &s.precision, "precision", "arithmetic and results, whatever the files hold", "float64", "float32")
	cmd.Flags().Var((*positive)(&s.repeat), "repeat", "compute N times, and report the median time on standard error")
	defineChoice(cmd, &s.dialect.Decimal, "decimal", "CSV: the decimal mark", table.Point, table.Comma)
	defineChoice(cmd, &s.dialect.Header, "header", "CSV: whether a first row of numbers names the columns", table.Yes, table.No)
	defineChoice(cmd, &s.dialect.EmptyRows, "empty-rows", "CSV: what an empty row means", table.Skip, table.Missing)
	return s
}

func defineBackend(cmd *cobra.Command, backend *string, threads *int) {
	defineChoice(cmd, backend, "backend", "where to compute; cuda:1 picks another card", "auto", "cpu", "gonum", "cuda")
	cmd.Flags().Var((*positive)(threads), "threads", "use at most N CPU threads (default all)")
}

// checkNotEmpty refuses a flag with an empty value, as from a shell variable that is not set. It would pass for one not given.
func checkNotEmpty(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if f.Value.String() == "" {
			err = fmt.Errorf("--%s is given an empty value", f.Name)
		}
	})
	return err
}

func defineChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	// This fails only for a flag that is missing or defined twice.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// choice is the value of a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

// card matches the backend "cuda" with the number of a card.
var card = regexp.MustCompile(`^cuda:\d{1,4}$`)

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, card.ReplaceAllString(word, "cuda")) {
		return fmt.Errorf("wanted one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// positive is the value of a flag that counts something. It is 0 until it is given.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "N" }

func (p *positive) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return fmt.Errorf("wanted a whole number from 1 to %d", 1<<31-1)
	}
	*p = positive(n)
	return nil
}

// seed is the value of a flag that picks random numbers. It is decimal, unless it starts with 0x, 0o or 0b.
type seed uint64

func (s *seed) String() string { return strconv.FormatUint(uint64(*s), 10) }
func (s *seed) Type() string   { return "N" }

var leadingZeros = regexp.MustCompile(`^0[0_]*(\d)`)

func (s *seed) Set(text string) error {
	n, err := strconv.ParseUint(leadingZeros.ReplaceAllString(text, "$1"), 0, 64)
	if err != nil {
		return errors.New("wanted a whole number from 0 to 2⁶⁴ − 1")
	}
	*s = seed(n)
	return nil
}
