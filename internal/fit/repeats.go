package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

// A reading that repeats both the x and the y of another adds −½·log(noise) to the evidence, which then has
// no maximum short of no noise at all. That is an artefact if the row is a copy. But replicates of rounded
// data often agree, and to drop those would overstate the noise. So a series is first fitted without its
// repeats, and they are put back if chance explains them and the noise survives them.
const (
	sameX = 1e-3 // of the upper quartile of the gaps: a record that was sent again a moment later
	sameY = 1e-5 // of the deviation of y: the least noise that is searched

	leastChance = 1e-3 // of so many ties, below which they are copies
)

// repeats describes the readings of a series that repeat an earlier one.
type repeats struct {
	count int
	// telling counts those whose y is found at no other x. A common value, such as no rain, ties for reasons of its own.
	telling int
	step    float64 // the least gap between values of y, which bounds their rounding
	sites   []site
}

// A site counts the readings at one x, and their distinct values.
type site struct{ readings, values int }

// findRepeats returns a series without its repeats, and what they were.
func findRepeats(s Series, dimensions int) (distinct Series, r repeats) {
	if len(s.Y) < FewestReadings {
		return s, r
	}
	places, count := s.places(dimensions)
	if count == len(s.Y) || count == 1 {
		return s, r
	}
	values, step := levels(s.Y, sameY*stat.PopStdDev(s.Y, nil))
	r.step, r.sites = step, make([]site, count)
	seen, sitesWith := map[[2]int]bool{}, map[int]int{}
	var repeated, kept []int
	for i, place := range places {
		r.sites[place].readings++
		if reading := [2]int{place, values[i]}; seen[reading] {
			repeated = append(repeated, values[i])
		} else {
			seen[reading] = true
			r.sites[place].values++
			sitesWith[values[i]]++
			kept = append(kept, i)
		}
	}
	r.count = len(repeated)
	r.telling = len(slices.DeleteFunc(repeated, func(value int) bool { return sitesWith[value] > 1 }))
	return s.rows(kept), r
}

// places numbers the distinct x of a series, and returns the number of each reading's.
func (s Series) places(dimensions int) (places []int, count int) {
	places = make([]int, len(s.Y))
	for k := range dimensions {
		column, tolerance := s.column(k, dimensions), 0.0
		if gaps := sortedGaps(column); len(gaps) > 0 {
			tolerance = sameX * gaps[len(gaps)*3/4]
		}
		along, _ := levels(column, tolerance)
		numbers := map[[2]int]int{}
		for i := range places {
			key := [2]int{places[i], along[i]}
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			places[i] = numbers[key]
		}
		count = len(numbers)
	}
	return places, count
}

// levels ranks values so that those within a tolerance share a rank, and returns the least step between ranks.
func levels(values []float64, tolerance float64) (ranks []int, step float64) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	if !(tolerance < math.Inf(1)) { // the values overflow, and will be refused
		tolerance = 0
	}
	ranks, step = make([]int, len(values)), math.Inf(1)
	rank, level := 0, values[order[0]]
	for _, i := range order {
		if gap := values[i] - level; gap > tolerance {
			rank, level, step = rank+1, values[i], min(step, gap)
		}
		ranks[i] = rank
	}
	return ranks, step
}

// mayBeChance reports whether rounding could give so many ties among true replicates with this noise. A
// replicate falls on a given value with a probability under step/√noise, and the ties are about Poisson.
func (r repeats) mayBeChance(noise float64) bool {
	expected := 0.0
	for _, s := range r.sites {
		expected += float64(s.readings-1) * min(1, float64(s.values)*r.step/math.Sqrt(noise))
	}
	return r.telling == 0 || mathext.GammaIncReg(float64(r.telling), expected) >= leastChance
}

// leastShare is how much of the noise must survive the repeats, for them to count. Readings that differ
// at one x show that there are replicates, and the noise without their ties may then be far too great.
func (r repeats) leastShare() float64 {
	if slices.ContainsFunc(r.sites, func(s site) bool { return s.values > 1 }) {
		return 0.01
	}
	return 0.9
}

// restoreReplicates takes models that were fitted without the repeats, and replaces those whose repeats are no copies.
func (f Fitter) restoreReplicates(ctx context.Context, all []Series, repeated []repeats, models []Model, work *progress) error {
	var doubtful []int
	var whole []Series
	for i, r := range repeated {
		if models[i].Copies = r.count; r.count > 0 && models[i].Err == nil && r.mayBeChance(models[i].usualNoise()) {
			doubtful, whole = append(doubtful, i), append(whole, all[i])
		}
	}
	refitted, err := f.fitAsGiven(ctx, whole, work)
	for j, m := range refitted {
		if i := doubtful[j]; m.Err != nil || m.usualNoise() >= repeated[i].leastShare()*models[i].usualNoise() {
			models[i] = m
			models[i].Ties = repeated[i].count
		}
	}
	return err
}

func (m *Model) usualNoise() float64 { return m.Noise + m.UsualError*m.UsualError }
