// Package gaps runs operations in whose observations NaN means "not observed".
//
// A look at a few members picks the leanest program that suits them: one without masks,
// one whose mask all members share, or one in which each has its own. A member that
// does not suit the program is flagged, and redone with its own mask.
package gaps

import (
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Kind says what a program assumes about the gaps.
type Kind uint8

// The kinds.
const (
	Own    Kind = iota // nothing
	None               // that there are none
	Common             // that they are those of the input "pattern"
)

// How much of a batch is looked at.
const (
	sampledMembers = 64
	sampledEntries = 1 << 16
)

// guess returns the kind that suits a few members of y, and the pattern that goes with Common.
// If hopeful, None suits them as long as most have no gaps: the others will be redone.
func guess[T program.Float](r *run.Runner[T], y run.Batch[T], hopeful bool) (Kind, run.Batch[T], error) {
	layout, absent := y.Layout(), run.Batch[T]{}
	size := layout.Rows * layout.Cols
	if size == 0 || layout.Count == 0 {
		return None, absent, nil
	}
	members := min(layout.Count, sampledMembers, max(2, sampledEntries/size))
	if y.Home() != nil {
		var err error
		if y, err = r.Download(y.First(members)); err != nil {
			return Own, absent, err
		}
		layout.Count = members
	}
	first, alike, complete := y.Member(0), true, 0
	for i := 0; i < members && (alike || hopeful); i++ {
		other := y.Member(i * (layout.Count - 1) / max(1, members-1))
		alike = alike && (i == 0 || slices.EqualFunc(first, other, func(a, b T) bool { return isGap(a) == isGap(b) }))
		if hopeful && !slices.ContainsFunc(other, isGap) {
			complete++
		}
	}
	switch {
	case 2*complete > members:
		return None, absent, nil
	case !alike:
		return Own, absent, nil
	case !slices.ContainsFunc(first, isGap):
		return None, absent, nil
	case layout.Shared:
		return Own, absent, nil
	}
	return Common, run.OnHost(first, run.Layout{Count: 1, Rows: layout.Rows, Cols: layout.Cols, Shared: true}), nil
}

func isGap[T program.Float](x T) bool { return x != x }

// Mask returns the mask of the observations y, a column.
func (k Kind) Mask(y program.Value) Mask {
	return k.mask(y, func(v program.Value) program.Value { return v })
}

// MaskAt returns the mask of row t of a series, as a column.
func (k Kind) MaskAt(series program.Value, t program.Span) Mask {
	return k.mask(series, func(v program.Value) program.Value { return v.Rows(t).T() })
}

// An unexpected gap needs no check, since its NaN reaches the evidence.
func (k Kind) mask(observations program.Value, part func(program.Value) program.Value) Mask {
	b, y := observations.Builder(), part(observations)
	switch k {
	case None:
		return Complete(b, y.Height())
	case Common:
		common := Of(part(b.Matrix("pattern")))
		common.seen.Less(y.Equal(y)).RequireAtMost(0, program.Inaccurate)
		return common
	}
	return Of(y)
}

// Ever returns the mask of the entries that are observed in any row of a series.
func (k Kind) Ever(series program.Value) Mask {
	b := series.Builder()
	switch {
	case k == None && series.Height() > 0:
		return Complete(b, series.Width())
	case k == Common:
		series = b.Matrix("pattern")
	}
	seen := b.Zeros(series.Width(), 1)
	b.Panels(series.Height(), seriesPanel, func(t program.Span) {
		rows := series.Rows(t)
		seen.Set(seen.Max(rows.Equal(rows).PerColumn(program.Greatest).T()))
	})
	return Where(seen)
}

// seriesPanel is how many steps of a series are looked at together, so that workspace does not grow with its length.
const seriesPanel = 32
