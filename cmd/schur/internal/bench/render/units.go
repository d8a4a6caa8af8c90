package render

import (
	"fmt"
	"math"
	"strconv"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

const absent = "–"

// digits gives three significant digits, and never an exponent.
func digits(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(2-int(math.Floor(math.Log10(x*1.0005))), 0), 64)
}

// scaled gives x, which is in the first of the units, in the largest that leaves it at least 1.
func scaled(x float64, units ...string) string {
	for x >= 999.5 && len(units) > 1 {
		x, units = x/1000, units[1:]
	}
	return digits(x) + " " + units[0]
}

func seconds(t float64) string { return scaled(t*1e9, "ns", "µs", "ms", "s") }

func bytes(n int) string {
	if n == 0 {
		return absent
	}
	return scaled(float64(n), "B", "kB", "MB", "GB")
}

func times(ratio float64) string {
	if ratio == 0 {
		return absent
	}
	return digits(ratio) + "×"
}

func distance(x float64) string { return fmt.Sprintf("%.0e", x) }

func spread(m *bench.Measurement) string {
	if len(m.Samples) < 2 {
		return absent
	}
	return fmt.Sprintf("±%.0f%%", 100*m.Spread)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// giga gives a rate in thousands of millions.
func giga(rate float64) string {
	if rate == 0 {
		return absent
	}
	return digits(rate / 1e9)
}

func hardware(c bench.Conditions) string {
	if c.Threads == 0 {
		return "GPU"
	}
	return plural(c.Threads, "thread")
}

func conditionsName(c bench.Conditions) string { return c.Precision + ", " + hardware(c) }
