package fit

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/gp"
)

// A Kernel is a sum of terms, each with a variance of its own.
type Kernel []Term

// A Term is a product of factors, each with lengthscales of its own.
type Term []Factor

// A Factor is one of gp's kernels. A periodic one repeats along the first dimension, and ignores the others.
type Factor struct {
	Kernel gp.Kernel
	Period float64

	shortest float64 // the least lengthscale along the first dimension, unless 0
}

var kernelNames = []string{gp.RBF: "rbf", gp.Matern12: "matern12", gp.Matern32: "matern32", gp.Matern52: "matern52", gp.Periodic: "periodic"}

// Name returns that of the factor's kernel.
func (f Factor) Name() string { return kernelNames[f.Kernel] }

func (f Factor) isPeriodic() bool { return f.Kernel == gp.Periodic }

func (t Term) isPeriodic() bool { return slices.ContainsFunc(t, Factor.isPeriodic) }

// String writes the term as ParseKernel reads it.
func (t Term) String() string {
	names := make([]string, len(t))
	for i, f := range t {
		if names[i] = f.Name(); f.isPeriodic() {
			names[i] += "(" + strconv.FormatFloat(f.Period, 'g', -1, 64) + ")"
		}
	}
	return strings.Join(names, "*")
}

// String writes the kernel as ParseKernel reads it.
func (k Kernel) String() string {
	terms := make([]string, len(k))
	for i, t := range k {
		terms[i] = t.String()
	}
	return strings.Join(terms, " + ")
}

func (k Kernel) factors() []Factor { return slices.Concat(k...) }

// IsSingle reports whether the kernel is one factor that is not periodic.
func (k Kernel) IsSingle() bool { return len(k) == 1 && len(k[0]) == 1 && !k[0].isPeriodic() }

// slowDecay is the least lengthscale, in periods, over which a season changes. A faster one would
// not carry the season from one period to the next, and would only imitate the other terms.
const slowDecay = 2

// WithSeason returns the kernel plus a periodic term times a slow RBF decay.
func (k Kernel) WithSeason(period float64) Kernel {
	return append(slices.Clip(k), Term{{Kernel: gp.Periodic, Period: period}, {Kernel: gp.RBF, shortest: slowDecay * period}})
}

// namedPeriods are in days.
var namedPeriods = map[string]float64{"day": 1, "week": 7, "year": 365.25}

// ParsePeriod reads a positive number or, if x counts days, the name of a period.
func ParsePeriod(text string, days bool) (float64, error) {
	text = strings.TrimSpace(text)
	if period, named := namedPeriods[strings.ToLower(text)]; named && days {
		return period, nil
	} else if named {
		return 0, fmt.Errorf("%q is a period for dates; give a number in the units of x, such as 1 if x counts years and 12 if it counts months", text)
	}
	period, err := strconv.ParseFloat(text, 64)
	if err != nil || !(period > 0) || !inRange(math.Log(period)) {
		return 0, fmt.Errorf("%q is no period; wanted a positive number in the units of x or, for dates, day, week or year", text)
	}
	return period, nil
}

// mostFactors bounds a kernel, once its brackets are multiplied out.
const mostFactors = 16

// ParseKernel reads an expression such as "rbf + matern12*periodic(12)", whose periods are as for [ParsePeriod].
// Brackets are multiplied out, so every term that results has hyperparameters of its own.
func ParseKernel(text string, days bool) (Kernel, error) {
	p := parser{rest: text, days: days}
	k, err := p.sum()
	if err == nil && strings.TrimSpace(p.rest) != "" {
		return nil, p.wanted("+ or *")
	}
	return k, err
}

type parser struct {
	rest string
	days bool
}

func (p *parser) wanted(what string) error {
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return fmt.Errorf("wanted %s at %q", what, rest)
	}
	return fmt.Errorf("wanted %s at the end", what)
}

func (p *parser) accept(symbol string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), symbol)
	return found
}

var errTooManyFactors = fmt.Errorf("it has more than %d factors", mostFactors)

func (p *parser) sum() (sum Kernel, err error) {
	for more := true; more; more = p.accept("+") {
		terms, err := p.product()
		if err != nil {
			return nil, err
		}
		if sum = append(sum, terms...); len(sum.factors()) > mostFactors {
			return nil, errTooManyFactors
		}
	}
	return sum, nil
}

func (p *parser) product() (Kernel, error) {
	product := Kernel{nil}
	for more := true; more; more = p.accept("*") {
		next, err := p.operand()
		if err != nil {
			return nil, err
		}
		var expanded Kernel
		for _, left := range product {
			for _, right := range next {
				expanded = append(expanded, slices.Concat(left, right))
			}
		}
		if product = expanded; len(product.factors()) > mostFactors {
			return nil, errTooManyFactors
		}
	}
	return product, nil
}

var leadingWord = regexp.MustCompile(`^\w*`)

func (p *parser) operand() (Kernel, error) {
	if p.accept("(") {
		inner, err := p.sum()
		if err == nil && !p.accept(")") {
			return nil, p.wanted(")")
		}
		return inner, err
	}
	name := leadingWord.FindString(p.rest)
	kernel := slices.Index(kernelNames, strings.ToLower(name))
	if kernel < 0 {
		return nil, p.wanted("one of rbf, matern12, matern32, matern52, periodic(P)")
	}
	f := Factor{Kernel: gp.Kernel(kernel)}
	if p.rest = p.rest[len(name):]; !f.isPeriodic() {
		return Kernel{{f}}, nil
	}
	opened := p.accept("(")
	period, rest, closed := strings.Cut(p.rest, ")")
	if !opened || !closed {
		return nil, errors.New("periodic needs its period in brackets, as in periodic(12)")
	}
	var err error
	f.Period, err = ParsePeriod(period, p.days)
	p.rest = rest
	return Kernel{{f}}, err
}
