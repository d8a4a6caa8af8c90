package render

import (
	"fmt"
	"slices"

	"github.com/schur/schur/cmd/schur/internal/bench"
)

// peerNames lists the peers in order of appearance.
func peerNames(races [][]*bench.Measurement) (names []string) {
	for _, race := range races {
		for _, m := range race[1:] {
			if !slices.Contains(names, m.Contender) {
				names = append(names, m.Contender)
			}
		}
	}
	return names
}

// lead returns how many times faster schur was than the named peer, with its measurement; nil if it did not run.
func lead(race []*bench.Measurement, peer string) (float64, *bench.Measurement) {
	for _, m := range race[1:] {
		if m.Contender == peer {
			return m.Median / race[0].Median, m
		}
	}
	return 0, nil
}

func peerTable(races [][]*bench.Measurement) table {
	peers := peerNames(races)
	t := table{title: "How many times faster schur is than each peer, " + conditionsName(races[0][0].Conditions), words: 1}
	t.rows = [][]string{{"problem", "schur", ""}}
	for _, peer := range peers {
		t.rows[0] = append(t.rows[0], peer, "")
	}
	t.rows[0] = append(t.rows[0], "fastest peer", "", "error")
	ahead := 0
	for _, race := range races {
		own := race[0]
		row, worst := []string{own.Row(own.Operation), seconds(own.Median), spread(own)}, own.Error
		least, fastest := 0.0, absent
		for _, peer := range peers {
			ratio, m := lead(race, peer)
			if m == nil {
				row = append(row, absent, "")
				continue
			}
			row, worst = append(row, times(ratio), spread(m)), max(worst, m.Error)
			if fastest == absent || ratio < least {
				least, fastest = ratio, peer
			}
		}
		if least > 1 {
			ahead++
		}
		t.rows = append(t.rows, append(row, times(least), fastest, distance(worst)))
	}
	t.notes = []string{fmt.Sprintf("schur is the fastest in %d of %s. The error is the worst of any contender.", ahead, plural(len(races), "row"))}
	return t
}
